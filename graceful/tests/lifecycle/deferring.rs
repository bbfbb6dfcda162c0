//! Hooks added at run time.

use std::future::pending;

use graceful::Outcome::{Done, TimedOut};
use graceful::Phase::*;
use graceful::{Hook, defer, testing};

use crate::fixture::*;

#[test]
fn a_deferred_hook_joins_order_zero_though_its_handle_is_dropped() {
    let hooks = [
        noting(Release, "before", 10).order(-1),
        noting(Release, "beside", 200),
        noting(Release, "after", 10).order(1),
    ];
    let (_, events) = play(hooks, || {
        drop(defer(Release, "lease", || note_after(100, "lease")))
    });
    assert_eq!(
        events,
        [
            ("before", 1_010),
            ("lease", 1_110),
            ("beside", 1_210),
            ("after", 1_220)
        ]
    );
}

#[graceful::test(drain = "25s", grace = "30s", start_paused = true, only = [])]
async fn a_hook_can_be_withdrawn_until_it_starts() {
    let [early, late] = ["early", "late"].map(|name| defer(Release, name, || async {}));
    assert!(early.withdraw());
    assert_eq!(turns(&testing::shutdown().await), [("late", 0, Done)]);
    assert!(!late.withdraw());
}

#[test]
fn a_hook_deferred_after_its_step_runs_before_the_next_phase() {
    let release = Hook::new(Release, "release", |_| async {
        defer(Flush, "late", || note_after(10, "late"));
    });
    let (_, events) = play([release, noting(Close, "close", 10)], || ());
    assert_eq!(events, [("late", 1_010), ("close", 1_020)]);
}

#[test]
fn a_telemetry_hook_can_defer_but_a_chain_of_them_is_refused() {
    let telemetry = Hook::new(Telemetry, "telemetry", |_| async {
        defer(Close, "late", || async {
            defer(Close, "too late", || async {});
        });
    });
    let report = report_of(BUDGET, [telemetry]);
    assert_eq!(turns(&report), [("telemetry", 0, Done), ("late", 0, Done)]);
    assert!(
        report.refused[0]
            .name
            .starts_with("hook too late deferred at ")
    );
    assert_eq!(report.exit_code(), 124);
}

#[test]
fn a_hung_flush_leaves_time_for_a_deferred_release() {
    let (report, _) = play([hanging(Flush, "flush")], || {
        defer(Release, "lease", || note_after(1_000, "lease"));
    });
    assert_eq!(outcomes(&report), [TimedOut, Done]);
}

#[test]
fn a_hung_deferred_hook_leaves_declared_timeouts_whole() {
    let close = lasting(Close, "close", 7_999).timeout(ms(8_000));
    let (report, _) = play([close], || {
        graceful::spawn(pending::<()>());
        defer(Flush, "hung", pending::<()>);
    });
    assert_eq!(outcomes(&report), [TimedOut, Done]);
}

#[test]
fn hung_deferred_hooks_in_every_phase_leave_an_exact_fit_whole() {
    let timeouts = [(Stopping, 1_000), (Draining, 20_000), (Flush, 8_500)];
    let hooks = timeouts.map(|(phase, limit)| hanging(phase, "timed").order(-1).timeout(ms(limit)));
    let (report, _) = play(hooks, || {
        for phase in [Stopping, Draining, Flush, Release, Close, Telemetry] {
            defer(phase, "deferred", pending::<()>);
        }
    });
    let timed = report.hooks.iter().filter(|run| run.name == "timed");
    let took: Vec<_> = timed.map(|run| run.took).collect();
    assert_eq!(took, timeouts.map(|(_, limit)| ms(limit)));
}

#[test]
fn time_is_kept_for_a_deferred_hook_only_in_its_own_period() {
    let (report, _) = play([hanging(Stopping, "stopping")], || {
        defer(Release, "lease", || async {});
    });
    assert_eq!(turns(&report)[0], ("stopping", 1_000, TimedOut));
}
