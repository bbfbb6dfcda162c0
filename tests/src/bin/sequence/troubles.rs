//! A program in which whatever the test asks for goes wrong.

use std::future;
use std::process::ExitCode;
use std::time::Duration;

use graceful::{Builder, Hook, Phase};

use crate::script::{LONG, asked, block_forever, budget, serve};

const SHORT: Duration = Duration::from_millis(100);

pub fn chosen() -> ExitCode {
    let drain = if asked("short-drain") { SHORT } else { LONG };
    let announce =
        |phase: Phase| Hook::blocking(phase, "announce", move |_| println!("{phase} ran")).order(9);
    let phases = [Phase::Flush, Phase::Release, Phase::Close, Phase::Telemetry];
    bad_hooks()
        .chain(phases.map(announce))
        .fold(Builder::new(budget(drain)).only(&[]), Builder::hook)
        .run(main)
}

fn bad_hooks() -> impl Iterator<Item = Hook> {
    let fail = |_| Err::<(), _>(anyhow::anyhow!("disk full").context("write the log"));
    let panic: fn(_) = |_| panic!("poisoned");
    let flush = Phase::Flush;
    let hooks = [
        ("hook-fails", Hook::blocking(flush, "failing", fail)),
        ("hook-panics", Hook::blocking(flush, "panicking", panic)),
        (
            "hook-hangs",
            Hook::new(flush, "hanging", |_| future::pending::<()>()).timeout(SHORT),
        ),
        (
            "hook-blocks",
            Hook::new(flush, "blocking", |_| async { block_forever() }).timeout(SHORT),
        ),
    ];
    (0..)
        .zip(hooks)
        .filter_map(|(order, (flag, hook))| asked(flag).then(|| hook.order(order)))
}

async fn main() -> ExitCode {
    if asked("endless-work") {
        graceful::spawn(async {
            graceful::draining().await;
            println!("work is waiting");
            future::pending::<()>().await;
        });
    }
    assert!(!asked("main-panics"), "main gave up");
    if asked("main-fails") {
        return ExitCode::from(7);
    }
    serve().await;
    if asked("main-fails-late") {
        return ExitCode::from(7);
    }
    ExitCode::SUCCESS
}
