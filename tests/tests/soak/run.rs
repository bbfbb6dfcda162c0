//! Carrying out a plan, and gathering the evidence.

use std::net::Ipv4Addr;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use graceful_tests::{CEILING, Exit, Process};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

use crate::load;
use crate::plan::{GRACE, Plan};

const POLL: Duration = Duration::from_millis(3);

pub struct Run {
    pub plan: Plan,
    pub exit: Exit,
    pub lasted: Lasted,
    pub journal: String,
    pub acknowledged: Vec<String>,
    /// Acknowledged, but not on disk.
    pub lost: Vec<String>,
}

/// Bounds on the time from the first signal to the exit. A starved harness only moves them apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lasted {
    /// From after the signal was sent until before the process was last seen alive.
    pub at_least: Duration,
    /// From before the signal was sent until after the process was seen gone.
    pub at_most: Duration,
}

pub fn perform(plan: Plan) -> Run {
    let directory = tempfile::tempdir().expect("make a directory");
    let read = |name| fs::read_to_string(directory.path().join(name)).unwrap_or_default();
    let mut command = Command::new(env!("CARGO_BIN_EXE_soak_service"));
    command
        .args(&plan.arguments)
        .arg(format!("grace={}", GRACE.as_millis()))
        .arg(format!("host={}", unshared_host()))
        .env("RUST_BACKTRACE", "0")
        .current_dir(&directory);
    let process = Process::spawn(command);
    let pid = process.pid();

    let (lasted, exit, acknowledged) = thread::scope(|scope| {
        // Moved in, so that a panic here ends the process and with it the load.
        let mut process = process;
        let load = scope.spawn(|| {
            let address = watch(pid, || {
                let journal = read("journal");
                let (_, rest) = journal.split_once("listening on ")?;
                rest.split_once('\n')?.0.parse().ok()
            });
            address.map(|address| load::apply(address, plan.has_endless_request))
        });
        if !plan.cue.is_empty() {
            watch(pid, || read("journal").contains(plan.cue).then_some(()));
        }
        let lasted = shut_down(&mut process, &plan);
        let acknowledged = load.join().expect("the load").unwrap_or_default();
        (lasted, process.wait(), acknowledged)
    });
    let (saved, mut lost) = (read("saved"), acknowledged.clone());
    lost.retain(|write| saved.lines().all(|line| line != write));
    Run {
        plan,
        exit,
        lasted,
        journal: read("journal"),
        acknowledged,
        lost,
    }
}

/// A port is reused once it is closed, and a late client must not reach another run's service.
fn unshared_host() -> Ipv4Addr {
    static NEXT: AtomicU16 = AtomicU16::new(1);
    let [high, low] = NEXT.fetch_add(1, Ordering::Relaxed).to_be_bytes();
    Ipv4Addr::new(127, 1, high, low)
}

fn shut_down(process: &mut Process, plan: &Plan) -> Lasted {
    let ((delay, first), mut repeats) = (plan.signals[0], plan.signals[1..].iter().peekable());
    thread::sleep(delay);
    let before = Instant::now();
    process.signal(first);
    let after = Instant::now();

    let (pid, mut last_signal, mut at_least) = (process.pid(), after, Duration::ZERO);
    loop {
        let now = Instant::now();
        if !is_alive(pid) {
            let at_most = before.elapsed();
            return Lasted { at_least, at_most };
        }
        at_least = now - after;
        assert!(at_least < CEILING, "it never exited: {plan:?}");
        if let Some((_, signal)) = repeats.next_if(|(delay, _)| now - last_signal >= *delay) {
            process.signal(*signal);
            last_signal = now;
        }
        thread::sleep(POLL);
    }
}

/// Waits until `search` finds something, or the process is gone.
fn watch<T>(pid: Pid, search: impl Fn() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while is_alive(pid) {
        if let Some(found) = search() {
            return Some(found);
        }
        assert!(start.elapsed() < CEILING, "the service did not start");
        thread::sleep(POLL);
    }
    None
}

/// Does not reap the process, so its id stays ours to signal.
fn is_alive(pid: Pid) -> bool {
    let peek = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    waitid(Id::Pid(pid), peek) == Ok(WaitStatus::StillAlive)
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut events: Vec<_> = self.journal.lines().collect();
        events.dedup();
        let last = events[events.len().saturating_sub(15)..].join("\n");
        writeln!(
            f,
            "{:?}\n{:?}\nlost {:?}",
            self.plan, self.lasted, self.lost
        )?;
        writeln!(f, "{}--- the journal's end\n{last}", self.exit)
    }
}
