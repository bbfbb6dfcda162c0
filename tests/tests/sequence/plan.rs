//! `GRACEFUL_PLAN`.

use crate::spawn_with;

const PLAN: (&str, &str) = ("GRACEFUL_PLAN", "1");

#[test]
fn the_plan_is_printed_in_place_of_running_main() {
    let exit = spawn_with("planned::service", &[PLAN]).wait();
    assert_eq!(
        exit.assert_code(0).stdout,
        include_str!("plan.txt"),
        "{exit}"
    );
    assert_eq!(exit.stderr, "");
}

#[test]
fn the_plan_says_which_terms_are_overridden() {
    let variables = [PLAN, ("GRACEFUL_DRAIN", "40s"), ("GRACEFUL_GRACE", "1m")];
    spawn_with("planned::service", &variables)
        .wait()
        .assert_code(0)
        .assert_in_order(&["drain 40s (GRACEFUL_DRAIN)", "(GRACEFUL_GRACE)"]);
}

#[test]
fn a_plan_that_does_not_fit_is_a_failure() {
    spawn_with("planned::service", &[PLAN, ("GRACEFUL_DRAIN", "40s")])
        .wait()
        .assert_code(1)
        .assert_lines(&[])
        .assert_stderr(&["over by", "(GRACEFUL_DRAIN)"]);
}

#[test]
fn zero_runs_main() {
    spawn_with("planned::service", &[("GRACEFUL_PLAN", "0")])
        .wait()
        .assert_code(0)
        .assert_lines(&["main ran"]);
}
