//! `provide` and `ready`.

use graceful::Outcome::{Done, Failed, Skipped};
use graceful::Phase::*;
use graceful::{Hook, Reason, testing};

use crate::fixture::*;

struct Pool;

fn close_pool() -> Hook {
    noting(Close, "close_pool", 0).needs::<Pool>()
}

#[test]
fn values_drop_newest_first_after_the_last_hook() {
    let (report, events) = play([noting(Telemetry, "hook", 0)], || {
        graceful::provide(NotesDrop("older"));
        graceful::provide([NotesDrop("newer")]);
    });
    assert_eq!(
        events,
        [("hook", 1_000), ("newer", 1_000), ("older", 1_000)]
    );
    assert!(report.is_clean());
}

#[test]
fn a_destructor_that_panics_is_a_failure_and_spares_older_values() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            assert!(tokio::runtime::Handle::try_current().is_ok());
            panic!("boom");
        }
    }
    let (report, events) = play([], || {
        graceful::provide(NotesDrop("older"));
        graceful::provide(Bomb);
    });
    assert!(report.failures[0].ends_with("Bomb`: boom"), "{report}");
    assert_eq!((events, report.exit_code()), (vec![("older", 1_000)], 1));
}

#[graceful::test(drain = "25s", grace = "30s", only = [])]
async fn providing_a_type_twice_names_both_places() {
    let (first, _) = (line!(), graceful::provide(Pool));
    let (second, message) = (line!(), panic_message(|| graceful::provide(Pool)));
    for part in [
        "Pool`".to_owned(),
        format!("state.rs:{first}:"),
        format!("state.rs:{second}:"),
    ] {
        assert!(message.contains(&part), "{message}");
    }
}

#[test]
fn ready_with_state_missing_names_it_and_shuts_down_at_once() {
    let (report, events) = play([noting(Flush, "flush", 0), close_pool()], graceful::ready);
    assert_eq!(
        (&report.reason, report.exit_code()),
        (&Reason::StateMissing, 1)
    );
    for part in ["close_pool", "Pool`", "Journal`"] {
        assert!(report.failures[0].contains(part), "{report}");
    }
    assert_eq!(outcomes(&report), [Done, Skipped]);
    assert_eq!(events, [("flush", 0)]);
}

#[test]
fn ending_before_ready_skips_only_the_hooks_that_lack_state() {
    let hooks = [noting(Flush, "flush", 0).needs::<Journal>(), close_pool()];
    let journal = paused(BUDGET, hooks).test(|| async { Journal::provide() });
    assert_eq!(journal.names(), ["flush"]);
}

#[test]
fn missing_state_is_a_failure_in_a_requested_shutdown() {
    let report = report_of(BUDGET, [close_pool()]);
    assert!(
        matches!(&outcomes(&report)[..], [Failed(why)] if why.contains("Pool`")),
        "{report}"
    );
}

#[graceful::test(drain = "25s", grace = "30s", start_paused = true, only = [])]
async fn ready_has_no_effect_once_stopping() {
    let report = testing::shutdown();
    graceful::ready();
    assert!(!graceful::is_ready());
    assert!(report.await.is_clean());
}
