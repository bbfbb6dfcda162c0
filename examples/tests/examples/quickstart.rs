use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use graceful_tests::{CEILING, Process};

fn start(directory: &Path) -> Process {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quickstart"));
    command.current_dir(directory).env("ADDRESS", "127.0.0.1:0");
    Process::spawn(command)
}

fn get(url: String) -> minreq::Response {
    let request = minreq::get(url).with_timeout(CEILING.as_secs());
    request.send().unwrap()
}

#[test]
fn sigterm_during_a_slow_request_loses_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let lock = directory.path().join("quickstart.lock");
    let server = start(directory.path());
    let address = server.address();
    assert_eq!(get(format!("http://{address}/readyz")).status_code, 200);
    assert!(lock.exists());

    let request = thread::spawn(move || get(format!("http://{address}/slow")));
    server.wait_for("working on a slow request");
    server.terminate().assert_code(0).assert_in_order(&[
        "flush_log took",
        "release_lock took",
        "shutdown was clean",
    ]);

    let response = request.join().unwrap();
    assert_eq!(response.status_code, 200);
    assert_eq!(response.as_str().unwrap(), "done\n");
    let log = fs::read_to_string(directory.path().join("quickstart.log")).unwrap();
    assert_eq!(log, "answered /slow\n");
    assert!(!lock.exists());
}

#[test]
fn a_second_copy_leaves_the_lock_of_the_first_alone() {
    let directory = tempfile::tempdir().unwrap();
    let first = start(directory.path());
    first.address();
    start(directory.path())
        .wait()
        .assert_code(1)
        .assert_stderr(&["cannot take quickstart.lock"]);
    assert!(directory.path().join("quickstart.lock").exists());
}
