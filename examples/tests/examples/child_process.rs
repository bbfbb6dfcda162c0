use std::process::Command;

use graceful_tests::Process;

#[test]
fn the_child_outlives_a_ctrl_c_sent_to_the_whole_group() {
    let mut example = Process::spawn_on_terminal(Command::new(env!("CARGO_BIN_EXE_child_process")));
    example.wait_for("press Ctrl-C");
    example.press_ctrl_c();
    example
        .wait()
        .assert_code(0)
        .assert_in_order(&["1. sent before Ctrl-C", "2. sent after Ctrl-C"]);
}
