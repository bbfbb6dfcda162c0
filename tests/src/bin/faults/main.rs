//! Programs that are hard to shut down. The first argument picks one, and a second is its input.

mod background;
mod children;
mod executor;
mod hooks;
mod logging;
mod work;

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    match env::args().nth(1).expect("a scenario").as_str() {
        "spinning-task" => executor::spinning_task::run(),
        "hook-waits-for-task" => executor::hook_waits_for_task::run(),
        "block-on-in-job" => work::block_on_in_job(),
        "late-draining" => work::late_draining(),
        "spawn-then-shutdown" => work::spawn_then_shutdown(),
        "three-hang" => hooks::three_hang::run(),
        "goodbye" => hooks::goodbye::run(),
        "remote-flush" => hooks::remote_flush::run(),
        "log-guard" => logging::run(),
        "child-at-cut" => children::run(),
        "idle-child" => children::idle(),
        "cut-worker" => background::cut_worker::run(),
        "dropped-channel" => background::dropped_channel::run(),
        "hook-uses-daemon" => background::hook_uses_daemon::run(),
        unknown => panic!("no scenario is called {unknown:?}"),
    }
}

fn input() -> String {
    env::args().nth(2).expect("the scenario's input")
}

/// Asks the test for its signal, and waits for the drain.
async fn serve() {
    graceful::ready();
    println!("ready");
    graceful::draining().await;
}
