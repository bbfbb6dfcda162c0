//! What `main` may return and hold. Its ending skips the pause.

use crate::{run, start};

const FAILED: &[&str] = &["flushed: main failed"];

#[test]
fn unit_is_success() {
    run("endings::unit")
        .assert_code(0)
        .assert_lines(&["flushed: main returned"]);
}

#[test]
fn an_exit_code_is_passed_on() {
    run("endings::code").assert_code(255).assert_lines(FAILED);
}

#[test]
fn an_exit_code_in_a_result_is_passed_on() {
    run("endings::result").assert_code(3).assert_lines(FAILED);
}

#[test]
fn an_error_is_printed_whether_or_not_it_is_send() {
    for scenario in ["endings::result error", "endings::local_error"] {
        run(scenario)
            .assert_code(1)
            .assert_lines(FAILED)
            .assert_stderr(&["Error: ", "no database"]);
    }
}

#[test]
fn a_main_that_never_returns_is_cut() {
    start("endings::never")
        .terminate()
        .assert_code(124)
        .assert_lines(&["ready", "flushed: SIGTERM"])
        .assert_stderr(&["main used up the drain"]);
}

#[test]
fn main_may_hold_an_rc_across_an_await() {
    start("endings::holds_rc")
        .terminate()
        .assert_code(0)
        .assert_lines(&["ready", "kept", "flushed: SIGTERM"]);
}
