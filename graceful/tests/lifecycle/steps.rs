//! The order in which hooks run.

use graceful::Phase::*;

use crate::fixture::*;

#[test]
fn phases_run_in_order_however_they_were_added() {
    let hooks = [
        noting(Telemetry, "telemetry", 10),
        noting(Close, "close", 10),
        noting(Release, "release", 10),
        noting(Flush, "flush", 10),
        noting(Draining, "draining", 10),
        noting(Stopping, "stopping", 10),
    ];
    let (report, events) = play(hooks, || ());
    let expected = [
        ("stopping", 10),
        ("draining", 1_010),
        ("flush", 1_020),
        ("release", 1_030),
        ("close", 1_040),
        ("telemetry", 1_050),
    ];
    assert_eq!(events, expected);
    assert_eq!((report.cleanup.used, report.exit_code()), (ms(40), 0));
}

#[test]
fn steps_run_lowest_first_and_the_hooks_of_one_run_together() {
    let hooks = [
        noting(Release, "next phase", 1).order(i32::MIN),
        noting(Flush, "last", 10).order(i32::MAX),
        noting(Flush, "slow", 300),
        noting(Flush, "quick", 200),
        noting(Flush, "first", 100).order(-1),
    ];
    let expected = [
        ("first", 1_100),
        ("quick", 1_300),
        ("slow", 1_400),
        ("last", 1_410),
        ("next phase", 1_411),
    ];
    assert_eq!(play(hooks, || ()).1, expected);
}

#[test]
fn blocking_hooks_of_one_step_run_together() {
    let barrier = std::sync::Arc::new(std::sync::Barrier::new(2));
    let hooks = [barrier.clone(), barrier].map(|barrier| {
        graceful::Hook::blocking(Flush, "meet", move |_| {
            barrier.wait();
            note("met");
        })
    });
    assert_eq!(play(hooks, || ()).1, [("met", 1_000); 2]);
}
