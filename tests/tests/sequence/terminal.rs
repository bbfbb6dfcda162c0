//! What changes when a person is watching.

use graceful_tests::Process;

use crate::{command, let_signal_age};

fn after_ctrl_c(scenario: &str) -> Process {
    let mut child = Process::spawn_on_terminal(command(scenario));
    child.wait_for("ready");
    child.press_ctrl_c();
    child
}

#[test]
fn ctrl_c_skips_the_pause_but_not_its_hooks() {
    after_ctrl_c("signals::long_pause")
        .wait()
        .assert_code(0)
        .assert_lines(&["ready", "stopping", "flushing after SIGINT", "flushed"]);
}

#[test]
fn a_drain_that_lasts_shows_what_it_waits_for_and_how_to_skip_it() {
    let mut child = after_ctrl_c("signals::gated");
    child.wait_for("(Ctrl-C again skips it)");
    let_signal_age();
    child.press_ctrl_c();
    child.wait().assert_code(130).assert_in_order(&[
        "graceful: draining, ",
        "s left: ",
        "1 x task spawned at tests/src/bin/sequence/signals.rs:",
        "Ctrl-C again",
        "flushed",
    ]);
}
