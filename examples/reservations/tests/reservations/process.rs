//! Both programs, run as real processes.

use std::process::Command;

use graceful_tests::Process;
use tempfile::TempDir;

#[test]
fn a_seat_reserved_on_one_instance_is_paid_on_its_peer_after_sigterm() {
    let directory = TempDir::new().unwrap();
    let [old, new] = [(); 2].map(|()| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reservations"));
        command.current_dir(&directory).env_clear();
        command
            .env("ADDRESS", "127.0.0.1:0")
            .env("GRACEFUL_PAUSE", "0s");
        Process::spawn(command)
    });
    let ask = |server: &Process, arguments: &[&str], answer: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reservations-client"));
        command
            .env_clear()
            .env("ADDRESS", server.address().to_string())
            .args(arguments);
        Process::spawn(command)
            .wait()
            .assert_code(0)
            .assert_in_order(&[answer]);
    };

    ask(&old, &["reserve", "7", "me"], r#""status":"held""#);
    let hooks = ["flush_audit", "release_lease", "close_database"];
    old.terminate().assert_code(0).assert_in_order(&hooks);
    ask(&new, &["pay", "1"], r#""status":"paid""#);
    ask(&new, &["show", "1"], r#""status":"paid""#);
    new.terminate().assert_code(0);
}
