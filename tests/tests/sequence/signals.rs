//! Which signals count, when, and what repeating them does.

use std::os::unix::process::ExitStatusExt;

use graceful_tests::{Process, Signal};

use crate::{command, interrupt_again, let_signal_age, signalled, start};

#[test]
fn repeated_sigterm_changes_nothing() {
    let mut child = start("signals::gated slow-flush");
    child.signal(Signal::SIGTERM);
    for point in ["work is waiting", "flushing"] {
        child.wait_for(point);
        for _ in 0..2 {
            child.signal(Signal::SIGTERM);
            let_signal_age();
        }
        child.cue();
    }
    child.wait().assert_code(0).assert_lines(&[
        "ready",
        "work is waiting",
        "work is done",
        "flushing after SIGTERM",
        "flushed",
    ]);
}

#[test]
fn one_sigint_after_sigterm_cuts_nothing() {
    let mut child = signalled("signals::gated", Signal::SIGTERM, "work is waiting");
    interrupt_again(&mut child);
    let_signal_age();
    child.cue();
    child
        .wait()
        .assert_code(0)
        .assert_in_order(&["work is done", "flushing after SIGTERM"]);
}

#[test]
fn a_second_sigint_skips_the_pause() {
    let mut child = signalled("signals::long_pause", Signal::SIGINT, "stopping");
    interrupt_again(&mut child);
    child.wait().assert_code(130).assert_in_order(&["flushed"]);
}

#[test]
fn a_second_sigint_skips_the_drain_but_not_cleanup() {
    let mut child = signalled(
        "signals::gated slow-flush",
        Signal::SIGINT,
        "work is waiting",
    );
    interrupt_again(&mut child);
    child.wait_for("flushing");
    // The reader that the cut task left behind takes one cue.
    child.cue();
    child.cue();
    child
        .wait()
        .assert_code(130)
        .assert_lines(&[
            "ready",
            "work is waiting",
            "flushing after SIGINT",
            "flushed",
        ])
        .assert_stderr(&["cut        1 x task spawned"]);
}

#[test]
fn a_third_sigint_exits_at_once() {
    let mut child = signalled(
        "signals::gated slow-flush",
        Signal::SIGINT,
        "work is waiting",
    );
    interrupt_again(&mut child);
    child.wait_for("flushing");
    interrupt_again(&mut child);
    child
        .wait()
        .assert_code(130)
        .assert_lines(&["ready", "work is waiting", "flushing after SIGINT"])
        .assert_stderr(&["ended at once by SIGINT"]);
}

#[test]
fn an_exit_at_once_names_the_work_and_hooks_that_it_gives_up() {
    let mut child = signalled("signals::slow_to_stop", Signal::SIGINT, "stopping");
    interrupt_again(&mut child);
    child.wait_for("unsubscribing");
    interrupt_again(&mut child);
    let exit = child.wait();
    exit.assert_code(130).assert_stderr(&[
        "cut        1 x task spawned at",
        "unsubscribe timed out after",
        "flush hook flush never ran",
        "release hook lease never ran",
    ]);
    assert!(!exit.stderr.contains("after 0s"), "{exit}");
}

#[test]
fn each_listed_signal_begins_a_shutdown() {
    for signal in [Signal::SIGHUP, Signal::SIGUSR1] {
        signalled("signals::hangup_only", signal, "flushed")
            .wait()
            .assert_code(0)
            .assert_in_order(&[&format!("flushing after {signal}")]);
    }
}

#[test]
fn a_signal_that_is_not_listed_keeps_its_default_action() {
    let exit = start("signals::hangup_only").terminate();
    exit.assert_lines(&["ready"]);
    assert_eq!(exit.status.signal(), Some(libc::SIGTERM), "{exit}");
}

#[test]
fn a_signal_before_mains_first_await_is_kept() {
    let mut child = Process::spawn(command("signals::busy_start"));
    child.wait_for("starting");
    child.signal(Signal::SIGTERM);
    child.cue();
    child.wait().assert_code(0).assert_lines(&[
        "starting",
        "is ready: false",
        "flushing after SIGTERM",
        "flushed",
    ]);
}
