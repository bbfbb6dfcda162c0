//! The thread that owns the signals, the deadlines and the exit.
//!
//! It never runs the user's code, and never waits without a deadline for anything that does.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use std::sync::mpsc;
use std::time::Duration;
use std::{future, io, thread};

use tokio::runtime::{self, Runtime};
use tokio::sync::oneshot;
use tokio::task::LocalSet;
use tokio::time::{Instant, sleep_until, timeout};

use super::exit;
use super::signals::Signals;
use super::threads::{Resources, Threads};
use crate::lifecycle::Handle;
use crate::plan::Plan;
use crate::sequence::{Host, LONGEST_OUTPUT_WAIT, Sequence};
use crate::stage::Stage;
use crate::{Reason, Signal};

/// One Ctrl-C can arrive twice, from the terminal and from a wrapper that forwards it.
const SAME_INTERRUPT: Duration = Duration::from_millis(100);
/// Teardown says what it is waiting for after this long.
const QUIET_TEARDOWN: Duration = Duration::from_secs(1);
const LIFECYCLE: Handle = Handle::PROCESS;

/// What the supervisor hands to the main thread once the hooks have run.
pub(super) struct Teardown {
    hook_runtimes: Vec<Runtime>,
    /// Answered with the exit code.
    done: oneshot::Sender<mpsc::Sender<u8>>,
}

impl Teardown {
    /// Drops the runtimes, which waits for their blocking work, and returns the exit code.
    pub fn finish(self, application: Runtime) -> u8 {
        drop((application, self.hook_runtimes));
        let (sender, code) = mpsc::channel();
        let _ = self.done.send(sender);
        code.recv()
            .expect("the supervisor outlives the main thread")
    }
}

/// Catches `signals` and starts the supervisor. It logs the plan when `subscribed` is sent, or else at `ready`.
pub(super) fn start(
    plan: Plan,
    signals: &[Signal],
    subscribed: oneshot::Receiver<()>,
) -> io::Result<oneshot::Receiver<Teardown>> {
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let signals = {
        let _entered = runtime.enter();
        Signals::catch(signals)?
    };
    let resources = Resources::acquire()?;
    let (to_main, teardown) = oneshot::channel();
    thread::Builder::new()
        .name("graceful".to_owned())
        .spawn(move || {
            LocalSet::new().block_on(
                &runtime,
                supervise(plan, signals, resources, subscribed, to_main),
            );
        })?;
    Ok(teardown)
}

/// Never completes: if `main` does not end the process in time, this does.
async fn supervise(
    plan: Plan,
    signals: Signals,
    resources: Resources,
    subscribed: oneshot::Receiver<()>,
    to_main: oneshot::Sender<Teardown>,
) {
    let interrupts = Rc::new(Cell::new(0));
    let host = Threads::new(resources, interrupts.clone());
    let insisted = tokio::task::spawn_local(obey(signals, interrupts));
    #[cfg(all(feature = "systemd", unix))]
    tokio::task::spawn_local(host.platform.clone().notify_systemd());
    tokio::select! {
        Ok(()) = subscribed => {}
        () = LIFECYCLE.reached(Stage::Ready) => {}
    }
    let summary = plan.summary();
    host.log(move || tracing::info!(target: "graceful", "shutdown plan: {summary}"));

    let sequence = Sequence::begun(host, LIFECYCLE, plan).await;
    let was_told = Cell::new(false);
    // Kept until the exit: dropping it would release the main thread, to race for the exit code.
    let orderly = pin!(async {
        sequence.run().await;
        tell_if_unclean(&sequence, &was_told);
        tear_down(&sequence, to_main, &was_told).await;
        future::pending::<&str>().await
    });
    let why = tokio::select! {
        biased;
        _ = insisted => "ended at once by SIGINT",
        () = sleep_until(sequence.last_moment()) => "ended by force, since grace was running out",
        why = orderly => why,
    };
    sequence.overran(why.to_owned());
    let code = sequence.report().exit_code();
    if was_told.get() {
        sequence.host.tell(format!("{why} (exit code {code})"));
    }
    tell_if_unclean(&sequence, &was_told);
    let _ = timeout(sequence.margin().last_words(), sequence.host.told()).await;
    exit::immediately(code);
}

/// Acts on signals. Completes when the user insists on an exit.
async fn obey(mut signals: Signals, interrupts: Rc<Cell<u8>>) {
    let mut last_interrupt = None::<Instant>;
    loop {
        let reason = signals.next().await;
        let is_interrupt = reason == Reason::Signal(Signal::Int)
            && last_interrupt.is_none_or(|last| last.elapsed() >= SAME_INTERRUPT);
        LIFECYCLE.begin(reason);
        if !is_interrupt {
            continue;
        }
        last_interrupt = Some(Instant::now());
        interrupts.set(interrupts.get() + 1);
        let insists = interrupts.get() > 2 || LIFECYCLE.stages.has_reached(Stage::Teardown);
        if insists || interrupts.get() == 2 {
            LIFECYCLE.incidents.lock().interrupted = true;
            LIFECYCLE.hurry.cancel();
        }
        if insists {
            return;
        }
    }
}

fn tell_if_unclean(sequence: &Sequence<Threads>, was_told: &Cell<bool>) {
    let report = sequence.report();
    if report.is_clean() {
        return;
    }
    sequence.host.platform.record(report.to_string());
    if !was_told.replace(true) {
        sequence.host.tell(report.to_string());
    }
}

async fn tear_down(
    sequence: &Sequence<Threads>,
    to_main: oneshot::Sender<Teardown>,
    was_told: &Cell<bool>,
) {
    let (host, (done, mut torn_down)) = (&sequence.host, oneshot::channel());
    LIFECYCLE.stages.advance(Stage::Teardown);
    if let Err(unsent) = to_main.send(Teardown {
        hook_runtimes: host.hook_runtimes.take(),
        done,
    }) {
        // The main thread has unwound. Dropping runtimes here would wait for the user's code.
        return std::mem::forget(unsent);
    }
    let answer = match timeout(QUIET_TEARDOWN, &mut torn_down).await {
        Ok(answer) => answer,
        Err(_) => {
            let left = (sequence.last_moment() - Instant::now())
                .as_secs_f64()
                .ceil();
            host.tell(format!(
                "waiting up to {left}s for blocking work or a blocked thread (Ctrl-C exits at once)"
            ));
            torn_down.await
        }
    };
    // A destructor may have spawned, and been refused.
    tell_if_unclean(sequence, was_told);
    let spare = ((sequence.last_moment() - Instant::now()) / 2).min(LONGEST_OUTPUT_WAIT);
    let _ = timeout(spare, host.told()).await;
    if let Ok(main) = answer {
        let _ = main.send(sequence.report().exit_code());
    }
}
