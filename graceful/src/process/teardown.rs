//! The last of a process: dropping its runtimes, and telling how the shutdown went.

use std::cell::Cell;
use std::sync::mpsc;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::LIFECYCLE;
use super::threads::Threads;
use crate::sequence::{LONGEST_OUTPUT_WAIT, Sequence};
use crate::stage::Stage;

/// Teardown says what it is waiting for after this long.
const QUIET_TEARDOWN: Duration = Duration::from_secs(1);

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

pub(super) fn tell_if_unclean(sequence: &Sequence<Threads>, was_told: &Cell<bool>) {
    let report = sequence.report();
    if report.is_clean() {
        return;
    }
    sequence.host.platform.record(report.to_string());
    if !was_told.replace(true) {
        sequence.host.tell(report.to_string());
    }
}

pub(super) async fn tear_down(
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
                "waiting up to {left}s for blocking work or a blocked thread, \
                such as a read of `tokio::io::stdin()` (Ctrl-C exits at once)"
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
