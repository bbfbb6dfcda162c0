//! A program that has used up its threads. The test limits them through the address space.

use std::future::pending;
use std::thread;

use crate::script::{Farewell, block_forever, serve};

#[graceful::main(worker_threads = 1, pause = "0s", drain = "10m", grace = "1h", only = ["crate::starved"])]
pub async fn of_threads() {
    graceful::provide(Farewell("dropped"));
    let is_starved = (0..32).any(|_| thread::Builder::new().spawn(block_forever).is_err());
    assert!(is_starved, "threads are not limited");
    serve().await;
}

#[graceful::on_shutdown(phase = "flush", timeout = "10ms")]
async fn hanging() {
    pending::<()>().await;
}

#[graceful::on_shutdown(phase = "close")]
fn close() {
    println!("closed");
}
