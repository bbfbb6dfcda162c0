//! The example, run as a real process.

#![cfg(unix)]

use std::{process::Command, thread};

use graceful_tests::{CEILING, Process};

#[test]
fn the_hook_runs_after_a_request_in_flight_and_the_task_that_it_spawns() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_graceful-example-actix"));
    command.env("ADDRESS", "127.0.0.1:0");
    let server = Process::spawn(command);
    let address = server.address();
    let get = move |path| {
        let request = minreq::get(format!("http://{address}{path}"));
        request.with_timeout(CEILING.as_secs()).send().unwrap()
    };
    assert_eq!(get("/readyz").status_code, 200);

    let request = thread::spawn(move || get("/slow"));
    server.wait_for("working on a slow request");
    server
        .terminate()
        .assert_code(0)
        .assert_in_order(&["requests answered: 1", "shutdown was clean"]);
    assert_eq!(request.join().unwrap().as_str().unwrap(), "done\n");
}
