//! When each stage begins and ends.

use std::future::pending;

use graceful::{Phase, Reason, testing};
use tokio::time::{Instant, sleep};

use crate::fixture::*;

fn status() -> [bool; 3] {
    [
        graceful::is_ready(),
        graceful::is_stopping(),
        graceful::is_draining(),
    ]
}

#[graceful::test(drain = "25s", grace = "30s", start_paused = true, only = [])]
async fn readiness_fails_at_once_and_draining_follows_the_pause() {
    assert_eq!(status(), [false, false, false]);
    graceful::ready();
    assert_eq!(status(), [true, false, false]);
    let start = Instant::now();
    graceful::shutdown();
    assert_eq!(status(), [false, true, false]);
    graceful::stopping().await;
    assert_eq!(start.elapsed(), ms(0));
    graceful::draining().await;
    assert_eq!(start.elapsed(), ms(1_500));
    assert_eq!(status(), [false, true, true]);
    assert!(testing::shutdown().await.is_clean());
    graceful::stopping().await;
    graceful::draining().await;
    assert_eq!(start.elapsed(), ms(1_500));
}

#[graceful::test(drain = "25s", grace = "30s", start_paused = true, only = [])]
async fn the_defaults_are_reported_as_budgets() {
    graceful::spawn(pending::<()>());
    let report = testing::shutdown().await;
    assert_eq!([report.pause.used, report.pause.budget], [ms(1_500); 2]);
    assert_eq!([report.drain.used, report.drain.budget], [ms(25_000); 2]);
    assert_eq!(
        [report.cleanup.used, report.cleanup.budget],
        [ms(0), ms(3_000)]
    );
}

#[graceful::test(drain = "25s", grace = "30s", start_paused = true, only = [])]
async fn a_repeated_shutdown_changes_neither_reason_nor_time() {
    let (start, line, ()) = (Instant::now(), line!(), graceful::shutdown());
    sleep(ms(1_000)).await;
    graceful::shutdown();
    let report = testing::shutdown().await;
    assert!(matches!(report.reason, Reason::Requested(place) if place.line() == line));
    assert_eq!(start.elapsed(), ms(1_500));
}

#[graceful::test(drain = "25s", grace = "30s", start_paused = true, only = [])]
async fn draining_tokens_are_independent_and_cancelled_after_the_pause() {
    let (start, token) = (Instant::now(), graceful::draining_token());
    graceful::draining_token().cancel();
    graceful::shutdown();
    token.cancelled().await;
    assert_eq!(start.elapsed(), ms(1_500));
    assert!(graceful::draining_token().is_cancelled());
}

#[test]
fn the_pause_is_skipped_when_the_body_ends_but_its_hooks_are_awaited() {
    let hooks = [
        noting(Phase::Stopping, "stopping", 30),
        noting(Phase::Flush, "flush", 0),
    ];
    let journal = paused(BUDGET, hooks).test(|| async { Journal::provide() });
    assert_eq!(journal.events(), [("stopping", 30), ("flush", 30)]);
}

#[test]
fn early_hooks_run_within_their_stages_and_the_drain_waits_for_its_own() {
    let hooks = [
        noting(Phase::Stopping, "stopping", 400),
        noting(Phase::Draining, "draining", 700),
    ];
    let (report, events) = play(hooks, || drop(graceful::spawn(note_after(1_200, "work"))));
    assert_eq!(
        events,
        [("stopping", 400), ("work", 1_200), ("draining", 1_700)]
    );
    assert_eq!([report.pause.used, report.drain.used], [ms(1_000), ms(700)]);
}
