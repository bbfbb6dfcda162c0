//! How long each hook is given.

use std::future::pending;
use std::sync::mpsc;

use graceful::Outcome::{Done, TimedOut};
use graceful::Phase::*;
use graceful::{Hook, testing};
use tokio::time::Instant;

use crate::fixture::*;

#[test]
fn a_timeout_is_exact_even_beside_a_longer_one() {
    let hooks = [
        hanging(Flush, "short").timeout(ms(300)),
        hanging(Flush, "long").timeout(ms(2_000)),
        lasting(Close, "just in time", 99).timeout(ms(100)),
    ];
    let report = report_of(BUDGET, hooks);
    let expected = [
        ("short", 300, TimedOut),
        ("long", 2_000, TimedOut),
        ("just in time", 99, Done),
    ];
    assert_eq!(turns(&report), expected);
    assert_eq!((report.cleanup.used, report.exit_code()), (ms(2_099), 1));
}

#[test]
fn each_untimed_step_leaves_a_quarter_of_the_unclaimed_time() {
    let hooks = [
        hanging(Flush, "flush"),
        hanging(Release, "release"),
        hanging(Close, "close"),
    ];
    let report = report_of(BUDGET.cleanup(ms(4_150)), hooks);
    let expected = [
        ("flush", 3_050, TimedOut),
        ("release", 800, TimedOut),
        ("close", 300, TimedOut),
    ];
    assert_eq!(turns(&report), expected);
}

#[test]
fn a_hung_untimed_hook_leaves_a_later_timeout_whole() {
    let hooks = [
        hanging(Flush, "flush"),
        hanging(Close, "close").timeout(ms(3_950)),
    ];
    let report = report_of(BUDGET.cleanup(ms(4_000)), hooks);
    assert_eq!(
        turns(&report),
        [("flush", 50, TimedOut), ("close", 3_950, TimedOut)]
    );
}

#[test]
fn cleanup_gains_what_the_drain_did_not_use_unless_it_is_stated() {
    let took = |budget| report_of(budget, [hanging(Flush, "flush")]).hooks[0].took;
    assert_eq!(took(BUDGET), ms(28_500));
    assert_eq!(took(BUDGET.cleanup(ms(2_000))), ms(2_000));
}

#[test]
fn with_everything_hung_each_hook_has_a_turn_and_half_the_margin_is_left() {
    let phases = [Stopping, Draining, Flush, Release, Close, Telemetry];
    paused(BUDGET, phases.map(|phase| hanging(phase, "hung"))).test(|| async {
        let (start, _guard) = (Instant::now(), graceful::guard().unwrap());
        graceful::spawn(pending::<()>());
        let report = testing::shutdown().await;
        assert_eq!(outcomes(&report), [const { TimedOut }; 6]);
        assert!(
            report.hooks.iter().all(|run| run.took >= ms(50)),
            "{report}"
        );
        assert!(start.elapsed() <= ms(29_750), "{report}");
    });
}

#[test]
fn a_hook_that_timed_out_is_dropped_before_the_next_step() {
    let hung = Hook::new(Flush, "hung", |_| async {
        let _held = NotesDrop("dropped");
        pending::<()>().await;
    });
    let (_, events) = play([hung.timeout(ms(100)), noting(Close, "close", 0)], || ());
    assert_eq!(events, [("dropped", 1_100), ("close", 1_100)]);
}

#[test]
fn a_blocked_hook_is_left_behind_at_its_timeout() {
    let (_release, blocked) = mpsc::channel::<()>();
    let stuck = Hook::blocking(Flush, "stuck", move |_| blocked.recv()).timeout(ms(20));
    let report = report_of(BUDGET, [stuck, lasting(Close, "close", 5)]);
    assert_eq!(
        turns(&report),
        [("stuck", 20, TimedOut), ("close", 5, Done)]
    );
}

#[test]
fn a_budget_that_cannot_fit_fails_before_the_body() {
    let builder = paused(BUDGET, [hanging(Flush, "greedy").timeout(ms(8_501))]);
    let message = panic_message(|| builder.test(|| async { unreachable!() }));
    assert!(
        message.contains("greedy") && message.contains(" 1ms"),
        "{message}"
    );
    let exact_fit = lasting(Flush, "fits", 0).timeout(ms(8_500));
    assert!(report_of(BUDGET, [exact_fit]).is_clean());
}
