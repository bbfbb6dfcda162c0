//! What only Windows can begin, and so no test of the public API can.

use std::future::pending;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::lifecycle::Handle;
use crate::{Budget, Builder, Hook, Outcome, Phase, Reason, Report, Signal};

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Runs `begin` with work that never ends, and returns the report and how long it all took.
fn shut_down(
    hooks: impl IntoIterator<Item = Hook>,
    begin: impl AsyncFnOnce(Handle),
) -> (Report, Duration) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.start_paused(true);
    let budget = Budget::new(seconds(15), seconds(30)).pause(seconds(3));
    let builder = Builder::new(budget).runtime(runtime).only(&[]);
    hooks
        .into_iter()
        .fold(builder, Builder::hook)
        .test(async || {
            let start = Instant::now();
            crate::spawn(pending::<()>());
            begin(Handle::current()).await;
            (crate::testing::shutdown().await, start.elapsed())
        })
}

async fn close_console(lifecycle: Handle) {
    lifecycle.begin(Reason::ConsoleClosed);
}

fn flush() -> Hook {
    Hook::new(Phase::Flush, "flush", |_| sleep(seconds(1)))
}

#[test]
fn a_closed_console_starts_cleanup_at_once() {
    let (report, took) = shut_down([flush()], close_console);
    assert_eq!(report.reason, Reason::ConsoleClosed);
    assert_eq!(report.pause.used + report.drain.used, Duration::ZERO);
    assert_eq!(report.cut.len(), 1);
    assert!(!report.hooks[0].outcome.is_failure(), "{report}");
    assert_eq!(took, seconds(1));
}

#[test]
fn after_a_closed_console_every_hook_has_a_turn_within_five_seconds() {
    let hanging = [
        (Phase::Stopping, 3),
        (Phase::Draining, 15),
        (Phase::Flush, 6),
        (Phase::Close, 4),
    ]
    .map(|(phase, limit)| Hook::new(phase, "hangs", |_| pending::<()>()).timeout(seconds(limit)));
    let (report, took) = shut_down(hanging, close_console);
    assert!(took < seconds(5), "{report}");
    let outcomes: Vec<_> = report.hooks.iter().map(|run| run.outcome.clone()).collect();
    assert_eq!(outcomes, vec![Outcome::TimedOut; 4]);
    let cleanup = &report.hooks[2..];
    assert!(cleanup.iter().all(|run| run.took > seconds(1)), "{report}");
}

#[test]
fn a_console_closed_in_mid_shutdown_leaves_five_seconds() {
    // In the pause, in the drain, and in the first hook.
    for closed in [1, 5, 19].map(seconds) {
        let hanging = [Phase::Flush, Phase::Close]
            .map(|phase| Hook::new(phase, "hangs", |_| pending::<()>()));
        let (report, took) = shut_down(hanging, async |lifecycle| {
            lifecycle.begin(Reason::Signal(Signal::Int));
            sleep(closed).await;
            close_console(lifecycle).await;
        });
        assert!(took < closed + seconds(5), "{report}");
        assert!(report.hooks[1].took > seconds(1), "{report}");
    }
}

#[test]
fn a_closed_console_ends_a_drain_that_has_begun() {
    let (report, took) = shut_down([flush()], async |lifecycle| {
        lifecycle.begin(Reason::Signal(Signal::Int));
        sleep(seconds(5)).await;
        close_console(lifecycle).await;
    });
    assert_eq!(report.drain.used, seconds(2));
    assert_eq!(took, seconds(6));
}
