//! A program that logs to one stream, which the test may have broken, and speaks on the other.

use std::io;

use crate::script::asked;

fn say(text: &str) {
    if asked("stdout") {
        eprintln!("{text}");
    } else {
        println!("{text}");
    }
}

#[graceful::main(pause = "0s", drain = "10m", grace = "1h", margin = "16s", only = ["crate::output"])]
pub async fn logged() {
    let subscriber = tracing_subscriber::fmt().with_ansi(false);
    if asked("stdout") {
        subscriber.init();
    } else {
        subscriber.with_writer(io::stderr).init();
    }
    graceful::ready();
    say("ready");
    graceful::draining().await;
}

#[graceful::main(drain = "10m", grace = "1h", margin = "16s", only = ["crate::output"])]
pub async fn fails() -> Result<(), &'static str> {
    Err("no database")
}

#[graceful::on_shutdown(phase = "flush")]
fn flush() -> Result<(), &'static str> {
    Err("disk full")
}

#[graceful::on_shutdown(phase = "telemetry")]
fn export() {
    say("exported");
}
