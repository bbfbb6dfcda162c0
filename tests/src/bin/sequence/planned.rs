//! A program with something in every part of its plan, declared out of order.

use graceful::on_shutdown;

#[graceful::main(drain = "20s", grace = "30s", only = ["crate::planned"])]
pub async fn service() {
    println!("main ran");
}

#[on_shutdown(phase = "close", timeout = "1s")]
fn close_pool() {}

#[on_shutdown(phase = "flush", order = 1, timeout = "500ms")]
fn sync_journal() {}

#[on_shutdown(phase = "flush", timeout = "2s")]
fn flush_orders() {}

#[on_shutdown(phase = "flush")]
fn flush_audit() {}

#[on_shutdown(phase = "stopping", timeout = "1s")]
fn deregister() {}

#[graceful::worker(every = "1m")]
async fn expire_holds() {}

/// Only an override lets it end in time.
#[graceful::main(pause = "10m", drain = "10m", grace = "1h", margin = "16s", only = ["crate::signals::flush"])]
pub async fn unhurried() {
    crate::script::serve().await;
}
