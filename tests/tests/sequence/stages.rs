//! The order of stages, phases and steps.

use std::time::Duration;

use graceful_tests::Signal;

use crate::signalled;

#[test]
fn sigterm_and_sigint_without_a_terminal_pause_and_then_go_through_each_stage() {
    std::thread::scope(|scope| {
        for signal in [Signal::SIGTERM, Signal::SIGINT] {
            scope.spawn(move || assert_whole_sequence(signal));
        }
    });
}

fn assert_whole_sequence(signal: Signal) {
    let exit = signalled("stages::in_order", signal, "stopping").wait();
    exit.assert_code(0).assert_lines(&[
        "ready",
        "stopping: ready false, draining false",
        "draining: ready false, draining true",
        "main's local dropped",
        "flush -1",
        "flush 0",
        "flush 1",
        "release",
        "release",
        "close",
        "telemetry: 8 hooks ran",
        "newest value dropped",
        "oldest value dropped",
    ]);
    let pause = Duration::from_secs(1);
    assert!(
        exit.since_signal >= Some(pause),
        "{signal} skipped the pause\n{exit}"
    );
}
