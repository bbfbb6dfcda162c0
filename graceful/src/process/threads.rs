//! The sequence's host in a real process: all the user's code runs on other threads.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};
use std::rc::Rc;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use tokio::runtime::{self, Runtime};
use tokio::sync::oneshot;

use super::outlet::Outlet;
use super::platform::Platform;
use crate::Outcome;
use crate::completion::caught;
use crate::sequence::{Host, Job, LocalFuture};
use crate::sync::Mutex;

/// Two, so that one task which blocks does not stop the timers of every hook.
const HOOK_RUNTIME_WORKERS: usize = 2;

/// All made before `main` starts, since by the shutdown there may be no descriptor or thread left.
pub(super) struct Resources {
    hook_runtime: Runtime,
    standby: Outlet,
    log: Outlet,
    stderr: Outlet,
    platform: Platform,
}

impl Resources {
    pub fn acquire() -> io::Result<Self> {
        Ok(Self {
            hook_runtime: hook_runtime()?,
            standby: Outlet::open("graceful-spare")?,
            log: Outlet::open("graceful-log")?,
            stderr: Outlet::open("graceful-stderr")?,
            platform: Platform::open()?,
        })
    }
}

fn hook_runtime() -> io::Result<Runtime> {
    let mut builder = runtime::Builder::new_multi_thread();
    builder
        .worker_threads(HOOK_RUNTIME_WORKERS)
        .thread_name("graceful-hook-io")
        .enable_all()
        .build()
}

pub(super) struct Threads {
    /// Hooks use the last. Earlier ones may still drive what earlier hooks opened.
    pub hook_runtimes: RefCell<Vec<Runtime>>,
    /// Runs, one at a time, the jobs for which no thread can be started.
    standby: Outlet,
    log: Outlet,
    stderr: Outlet,
    pub platform: Platform,
    /// How many SIGINTs have counted.
    interrupts: Rc<Cell<u8>>,
}

impl Threads {
    pub fn new(resources: Resources, interrupts: Rc<Cell<u8>>) -> Self {
        let Resources {
            hook_runtime,
            standby,
            log,
            stderr,
            platform,
        } = resources;
        Self {
            hook_runtimes: RefCell::new(vec![hook_runtime]),
            standby,
            log,
            stderr,
            platform,
            interrupts,
        }
    }

    fn run_apart(&self, job: impl FnOnce() + Send + 'static) {
        // Shared, since a failed spawn drops its closure here, and the job owns the user's values.
        let job = Arc::new(Mutex::new(Some(job)));
        let run = move || job.lock().take().into_iter().for_each(|job| job());
        let thread = thread::Builder::new().name("graceful-hook".to_owned());
        if thread.spawn(run.clone()).is_err() {
            self.standby.send(run);
        }
    }

    /// Completes when stderr and the platform have all that they were told.
    pub async fn told(&self) {
        tokio::join!(self.stderr.flushed(), self.platform.flushed());
    }

    /// Writes to stderr, subscriber or none.
    pub fn tell(&self, text: String) {
        self.stderr.send(move || tell(&text));
    }
}

/// Unlike `eprintln!`, this makes one write, and does not panic if stderr is closed.
pub(super) fn tell(text: &str) {
    let _ = io::stderr().write_all(format!("graceful: {text}\n").as_bytes());
}

impl Host for Threads {
    fn start(&self, job: Job, _limit: Duration) -> LocalFuture<Outcome> {
        let runtimes = self.hook_runtimes.borrow();
        let runtime = runtimes
            .last()
            .expect("runtimes are kept until teardown")
            .handle()
            .clone();
        let (mut sender, receiver) = oneshot::channel();
        self.run_apart(move || {
            let _entered = runtime.enter();
            let outcome = match job {
                Job::Blocking(run) => run(),
                Job::Async(start) => runtime.block_on(async {
                    tokio::select! {
                        biased;
                        () = sender.closed() => Outcome::TimedOut,
                        outcome = start() => outcome,
                    }
                }),
            };
            let _ = sender.send(outcome);
        });
        let panicked = |_| Outcome::Panicked("in a destructor".to_owned());
        Box::pin(async move { receiver.await.unwrap_or_else(panicked) })
    }

    fn recover(&self) {
        // If there cannot be a fresh one, the old one may still work.
        // tokio panics if it can start no worker.
        if let Ok(Ok(fresh)) = caught(hook_runtime) {
            self.hook_runtimes.borrow_mut().push(fresh);
        }
    }

    fn log(&self, event: impl FnOnce() + Send + 'static) {
        self.log.send(event);
    }

    async fn logged(&self) {
        self.log.flushed().await;
    }

    fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() || io::stderr().is_terminal()
    }

    fn show_progress(&self, text: String) {
        if io::stderr().is_terminal() {
            let times = if self.interrupts.get() == 0 {
                "twice"
            } else {
                "again"
            };
            self.tell(format!("{text} (Ctrl-C {times} skips it)"));
        }
    }
}
