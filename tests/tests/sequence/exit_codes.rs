//! Each exit code, and which wins when several apply.

use graceful_tests::{Exit, Signal};

use crate::{interrupt_again, run, signalled, start};

fn terminated(troubles: &str) -> Exit {
    start(&format!("troubles::chosen {troubles}")).terminate()
}

#[test]
fn a_clean_shutdown_is_0() {
    terminated("").assert_code(0);
}

#[test]
fn cut_work_is_124() {
    terminated("endless-work short-drain").assert_code(124);
}

#[test]
fn a_hook_that_fails_panics_or_times_out_is_1() {
    for trouble in ["hook-fails", "hook-panics", "hook-hangs", "hook-blocks"] {
        terminated(trouble).assert_code(1);
    }
}

#[test]
fn a_failed_hook_outranks_cut_work() {
    terminated("hook-fails endless-work short-drain")
        .assert_code(1)
        .assert_stderr(&["1 x task spawned"]);
}

#[test]
fn repeated_sigint_outranks_a_failed_hook_and_cut_work() {
    let scenario = "troubles::chosen hook-fails endless-work";
    let mut child = signalled(scenario, Signal::SIGINT, "work is waiting");
    interrupt_again(&mut child);
    child
        .wait()
        .assert_code(130)
        .assert_stderr(&["failing failed", "1 x task spawned"]);
}

#[test]
fn mains_failure_or_panic_outranks_a_failed_hook_and_cut_work() {
    for (ending, code) in [("main-fails", 7), ("main-panics", 101)] {
        run(&format!(
            "troubles::chosen {ending} hook-fails endless-work short-drain"
        ))
        .assert_code(code)
        .assert_stderr(&["failing failed", "1 x task spawned"]);
    }
}

#[test]
fn mains_failure_outranks_repeated_sigint() {
    // The blocked teardown shows that `main` is over, and a SIGINT there is a forced exit.
    let mut child = signalled(
        "teardown::patient main-fails",
        Signal::SIGINT,
        "waiting up to",
    );
    interrupt_again(&mut child);
    child
        .wait()
        .assert_code(7)
        .assert_stderr(&["ended at once by SIGINT"]);
}

#[test]
fn mains_failure_counts_after_a_signal_too() {
    terminated("main-fails-late").assert_code(7);
}
