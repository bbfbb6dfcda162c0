//! The project's shutdown scenarios, played against us and against each peer.

mod actix;
mod contract;
mod on_axum;

use std::process::{Command, ExitCode};
use std::{env, thread};

use graceful_tests::scenario::{self, Subject, Transport, Verdict};

const PEERS: [&str; 4] = [
    "tokio-util",
    "tokio-graceful",
    "tokio-graceful-shutdown",
    "actix-web",
];

pub fn suite() {
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(env!("CARGO_MANIFEST_DIR")).args([
        "build",
        "-q",
        "--release",
        "-p",
        "graceful-tests",
        "--bin",
        "service",
    ]);
    assert!(build.status().unwrap().success());
    let this = env::current_exe().unwrap();
    let peers = PEERS.map(|peer| {
        (
            peer,
            Subject::new(&this).arg("--child").arg("peer").arg(peer),
        )
    });
    let subjects: Vec<_> = [("graceful", Subject::new(this.with_file_name("service")))]
        .into_iter()
        .chain(peers)
        .collect();

    // The scenarios mostly wait, so the subjects play side by side.
    let play = |subject| {
        scenario::ALL
            .iter()
            .map(|scenario| scenario.run(subject, Transport::Http1))
            .collect::<Vec<_>>()
    };
    let columns: Vec<_> = thread::scope(|scope| {
        let playing: Vec<_> = subjects
            .iter()
            .map(|(_, subject)| scope.spawn(move || play(subject)))
            .collect();
        playing
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    for (row, scenario) in scenario::ALL.iter().enumerate() {
        println!("{}", scenario.name);
        for ((name, _), column) in subjects.iter().zip(&columns) {
            println!("  {name:<26}{}", column[row]);
        }
    }
    for ((name, _), column) in subjects.iter().zip(&columns) {
        let count = |verdict| {
            column
                .iter()
                .filter(|outcome| outcome.verdict == verdict)
                .count()
        };
        println!(
            "{name:<28}passes {} of {}",
            count(Verdict::Pass),
            column.len() - count(Verdict::Skip)
        );
    }
}

pub fn peer() -> ExitCode {
    // As our own service logs.
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .init();
    let is_clean = match env::args().nth(3).unwrap().as_str() {
        "tokio-util" => on_axum::with_tokio_util(),
        "tokio-graceful" => on_axum::with_tokio_graceful(),
        "tokio-graceful-shutdown" => on_axum::with_tokio_graceful_shutdown(),
        _ => actix::run(),
    };
    if is_clean {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
