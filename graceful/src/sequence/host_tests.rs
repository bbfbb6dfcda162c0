//! What only a process's host brings about: a terminal, a slow subscriber, a thread that hangs.

use std::cell::{Cell, RefCell};
use std::future::{pending, ready};
use std::time::Duration;

use tokio::task::LocalSet;
use tokio::time::{Instant, sleep, timeout};

use super::{Host, Job, LocalFuture, MAIN, Sequence};
use crate::lifecycle::Handle;
use crate::plan::Plan;
use crate::registry::Selection;
use crate::{Budget, Hook, Outcome, Phase, Reason, Report, Signal, Tally};

/// The margin divides into whole milliseconds: 160 for the cut, and a floor of 10.
const BUDGET: Budget = Budget::new(ms(15_000), ms(30_000))
    .pause(ms(3_000))
    .margin(ms(640));

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[derive(Default)]
struct Scripted {
    is_interactive: bool,
    log_takes: Duration,
    blocking_jobs_hang: bool,
    recoveries: Cell<usize>,
    shown: RefCell<Vec<String>>,
}

impl Host for Scripted {
    fn start(&self, job: Job, _: Duration) -> LocalFuture<Outcome> {
        match job {
            Job::Async(start) => start(),
            Job::Blocking(_) if self.blocking_jobs_hang => Box::pin(pending()),
            Job::Blocking(run) => Box::pin(ready(run())),
        }
    }

    fn recover(&self) {
        self.recoveries.update(|count| count + 1);
    }

    fn log(&self, _: impl FnOnce() + Send + 'static) {}

    async fn logged(&self) {
        sleep(self.log_takes).await;
    }

    fn is_interactive(&self) -> bool {
        self.is_interactive
    }

    fn show_progress(&self, text: String) {
        self.shown.borrow_mut().push(text);
    }
}

fn terminal() -> Scripted {
    Scripted {
        is_interactive: true,
        ..Scripted::default()
    }
}

fn hanging(phase: Phase) -> Hook {
    Hook::new(phase, "hangs", |_| pending::<()>())
}

/// Calls `prepare`, and runs a shutdown that SIGTERM begins unless `prepare` has begun one.
async fn shut_down(
    host: Scripted,
    budget: Budget,
    hooks: Vec<Hook>,
    prepare: impl FnOnce(&Handle),
) -> Sequence<Scripted> {
    drive(host, budget, hooks, prepare, Sequence::run).await
}

/// [`shut_down`], with `run` in place of the whole sequence.
async fn drive(
    host: Scripted,
    budget: Budget,
    hooks: Vec<Hook>,
    prepare: impl FnOnce(&Handle),
    run: impl AsyncFnOnce(&Sequence<Scripted>),
) -> Sequence<Scripted> {
    let selection = Selection {
        only: Some(&[]),
        skip: &[],
    };
    let plan = Plan::new(budget, selection, hooks).unwrap();
    let lifecycle = Handle::separate();
    lifecycle.start(plan.dependents());
    let outer = lifecycle.clone().make_current();
    prepare(&lifecycle);
    lifecycle.begin(Reason::Signal(Signal::Term));
    let sequence = Sequence::begun(host, lifecycle, plan).await;
    LocalSet::new().run_until(run(&sequence)).await;
    outer.make_current();
    sequence
}

/// Starts work called `name`, which the cut cannot stop.
fn work(lifecycle: &Handle, name: &str, millis: u64) {
    let held = (lifecycle.roster.enlist(name.to_owned()), lifecycle.hold());
    tokio::spawn(async move {
        sleep(ms(millis)).await;
        drop(held);
    });
}

#[tokio::test(start_paused = true)]
async fn a_signal_skips_the_pause_only_if_it_is_ctrl_c_at_a_terminal() {
    for (reason, host, pause) in [
        (Reason::Signal(Signal::Int), terminal(), 0),
        (Reason::Signal(Signal::Int), Scripted::default(), 3_000),
        (Reason::Signal(Signal::Term), terminal(), 3_000),
        (Reason::StateMissing, Scripted::default(), 0),
    ] {
        let sequence = shut_down(host, BUDGET, vec![], |life| life.begin(reason)).await;
        assert_eq!(sequence.report().pause.used, ms(pause));
    }
}

#[tokio::test(start_paused = true)]
async fn a_forced_exit_spares_the_hooks_and_leaves_half_the_margin() {
    let start = Instant::now();
    let sequence = shut_down(Scripted::default(), BUDGET, vec![], |_| ()).await;
    let (forced, margin) = (sequence.last_moment() - start, sequence.margin());
    assert!(forced > ms(30_000 - 640) + margin.cut() + margin.slack());
    assert!(!margin.last_words().is_zero());
    assert!(forced + margin.last_words() <= ms(30_000 - 320));
}

#[tokio::test(start_paused = true)]
async fn a_closed_console_only_ever_shortens_the_budget() {
    let close = |life: &Handle| life.begin(Reason::ConsoleClosed);
    for (grace, margin, kept) in [(30_000, 900, (4_500, 500)), (4_000, 900, (3_100, 900))] {
        let budget = Budget::new(ms(1_000), ms(grace)).margin(ms(margin));
        let sequence = shut_down(Scripted::default(), budget, vec![], close).await;
        let end = sequence.end_of_hooks(Duration::ZERO) - sequence.began;
        assert_eq!((end, sequence.margin().0), (ms(kept.0), ms(kept.1)));
    }
}

#[tokio::test(start_paused = true)]
async fn time_is_up_at_the_last_moment_which_a_closed_console_brings_forward() {
    for (closes_at, up_at) in [(60_000, 29_640), (1_000, 5_719)] {
        let wait = async |sequence: &Sequence<Scripted>| {
            let lifecycle = sequence.lifecycle.clone();
            tokio::spawn(async move {
                sleep(ms(closes_at)).await;
                lifecycle.begin(Reason::ConsoleClosed);
            });
            sequence.out_of_time().await;
        };
        let sequence = drive(Scripted::default(), BUDGET, vec![], |_| (), wait).await;
        assert_eq!(sequence.began.elapsed(), ms(up_at));
    }
}

/// The report of a shutdown that is given up after `millis`, with work that would last 5 s.
async fn abandoned_after(millis: u64) -> Report {
    let hooks = vec![
        Hook::new(Phase::Stopping, "quick", |_| async {}),
        hanging(Phase::Stopping).order(1).timeout(ms(100)),
        hanging(Phase::Flush),
        hanging(Phase::Close),
    ];
    let prepare = |life: &Handle| {
        work(life, "upload", 5_000);
        crate::defer(Phase::Release, "lease", || async {});
    };
    let give_up = async |sequence: &Sequence<Scripted>| {
        timeout(ms(millis), sequence.run()).await.unwrap_err();
        sequence.abandon("given up");
    };
    let sequence = drive(Scripted::default(), BUDGET, hooks, prepare, give_up).await;
    sequence.report()
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_that_is_given_up_names_its_work_and_the_hooks_that_never_ran() {
    let report = abandoned_after(4_000).await;
    assert_eq!(report.cut, Tally::merge([("upload".to_owned(), 1)]));
    let notes = [
        "given up",
        "flush hook hangs never ran",
        "close hook hangs never ran",
        "release hook lease never ran",
    ];
    assert_eq!(report.notes, notes);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_that_is_given_up_times_only_the_hook_that_was_running() {
    let report = abandoned_after(5_700).await;
    let took: Vec<_> = report.hooks.iter().map(|run| run.took).collect();
    assert_eq!(took, [ms(0), ms(100), ms(700)]);
    assert!(report.cut.is_empty(), "{report}");
}

#[tokio::test(start_paused = true)]
async fn hurrying_shortens_the_early_hooks_but_not_cleanup() {
    let phases = [Phase::Stopping, Phase::Draining, Phase::Flush];
    let hooks = phases.map(|phase| hanging(phase).timeout(ms(2_000)));
    let hurry = |life: &Handle| life.hurry.cancel();
    let sequence = shut_down(Scripted::default(), BUDGET, hooks.into(), hurry).await;
    let took: Vec<_> = sequence.report().hooks.iter().map(|run| run.took).collect();
    assert_eq!(took, [ms(160), ms(160), ms(2_000)]);
}

#[tokio::test(start_paused = true)]
async fn the_host_recovers_after_each_step_that_abandoned_a_hook() {
    let quick = |phase| Hook::new(phase, "quick", |_| async {});
    let hooks = vec![
        hanging(Phase::Flush),
        quick(Phase::Flush),
        quick(Phase::Release),
        quick(Phase::Close),
    ];
    let sequence = shut_down(Scripted::default(), BUDGET, hooks, |_| ()).await;
    assert_eq!(sequence.host.recoveries.get(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_slow_subscriber_is_awaited_but_a_stalled_one_only_once() {
    // The log is awaited before the telemetry hooks, with half of what they leave, and after them.
    for (log_takes, cleanup, waits) in [
        (300, 9_000, [300, 300]),
        (60_000, 9_000, [1_000, 10]),
        (60_000, 500, [200, 1_000]),
        (60_000, 100, [10, 1_000]),
    ] {
        let host = Scripted {
            log_takes: ms(log_takes),
            ..Scripted::default()
        };
        let hooks = vec![hanging(Phase::Telemetry).timeout(ms(100))];
        let budget = BUDGET.cleanup(ms(cleanup));
        let sequence = shut_down(host, budget, hooks, |_| ()).await;
        let cleanup = sequence.report().cleanup.used;
        let after = sequence.began.elapsed() - ms(3_000) - cleanup;
        assert_eq!([cleanup - ms(100), after], waits.map(ms));
    }
}

#[tokio::test(start_paused = true)]
async fn each_destructor_that_hangs_gets_half_of_what_is_left_and_is_named() {
    let host = Scripted {
        blocking_jobs_hang: true,
        ..Scripted::default()
    };
    let provide = |_: &Handle| drop((crate::provide(1_u8), crate::provide(2_u16)));
    let sequence = shut_down(host, BUDGET, vec![], provide).await;
    let (report, left) = (sequence.report(), sequence.last_moment() - Instant::now());
    for name in ["u8", "u16"] {
        let note = format!("dropping `{name}` did not end in time");
        assert!(report.notes.contains(&note), "{report}");
    }
    assert_eq!(report.exit_code(), 124);
    assert_eq!(
        left,
        (sequence.last_moment() - sequence.began - ms(3_000)) / 4
    );
}

#[tokio::test(start_paused = true)]
async fn main_is_blamed_only_if_it_used_up_the_drain() {
    for (name, is_hurried, lacks_state, advice) in [
        (MAIN, false, false, Some("main used up the drain")),
        (
            MAIN,
            false,
            true,
            Some("main was cut before `graceful::ready()`"),
        ),
        (MAIN, true, false, None),
        ("other", false, true, None),
    ] {
        let prepare = |life: &Handle| {
            work(life, name, 60_000);
            if is_hurried {
                life.hurry.cancel();
            }
        };
        let flush = Hook::new(Phase::Flush, "flush", |_| async {}).needs::<u8>();
        let hooks = Vec::from_iter(lacks_state.then_some(flush));
        let sequence = shut_down(Scripted::default(), BUDGET, hooks, prepare).await;
        let notes = sequence.report().notes;
        let openings = notes.iter().flat_map(|note| note.split([';', ',']).next());
        assert_eq!(Vec::from_iter(openings), advice.as_slice());
    }
}

#[tokio::test(start_paused = true)]
async fn a_terminal_is_shown_each_change_and_reminded_every_five_seconds() {
    let prepare = |life: &Handle| {
        for name in ["a", "b", "c", "d", "e"] {
            work(life, name, 10_200);
        }
        work(life, "f", 4_700);
        work(life, "g", 4_700);
    };
    let sequence = shut_down(terminal(), BUDGET, vec![], prepare).await;
    let expected = [
        "draining, 15s left: 1 x a, 1 x b, 1 x c, 1 x d, 1 x e, and 2 more",
        "draining, 13s left: 1 x a, 1 x b, 1 x c, 1 x d, 1 x e",
        "draining, 8s left: 1 x a, 1 x b, 1 x c, 1 x d, 1 x e",
    ];
    assert_eq!(sequence.host.shown.take(), expected);
    let unwatched = shut_down(Scripted::default(), BUDGET, vec![], prepare).await;
    assert!(unwatched.host.shown.take().is_empty());
}
