//! What every peer shares of the contract in `graceful_tests::scenario`.
//!
//! Each gets the pause, the readiness flag and a time limit on its cleanup, which any service would add.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, future, thread};

use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

pub const PAUSE: Duration = Duration::from_millis(500);
pub const DRAIN: Duration = Duration::from_secs(2);
pub const EVENT_EVERY: Duration = Duration::from_millis(100);
const CLEANUP: Duration = Duration::from_secs(1);

pub static IS_STOPPING: AtomicBool = AtomicBool::new(false);

pub type Parameters = HashMap<String, u64>;

pub fn length(parameters: &Parameters) -> Duration {
    Duration::from_millis(parameters.get("ms").copied().unwrap_or(0))
}

pub fn address() -> String {
    format!("127.0.0.1:{}", env::var("PORT").unwrap())
}

fn record(event: &str) {
    let mut journal = File::options()
        .append(true)
        .create(true)
        .open(env::var("EVENTS").unwrap())
        .unwrap();
    journal.write_all(format!("{event}\n").as_bytes()).unwrap();
}

pub async fn work(length: Duration, event: &str) {
    if !length.is_zero() {
        sleep(length).await;
        record(event);
    }
}

/// Catches the signals now. Completes at the first, having failed readiness.
pub fn signalled() -> impl Future<Output = ()> {
    let [mut terminate, mut interrupt] =
        [SignalKind::terminate(), SignalKind::interrupt()].map(|kind| signal(kind).unwrap());
    async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        IS_STOPPING.store(true, Ordering::Relaxed);
        tracing::info!("stopping");
    }
}

pub fn paused() -> impl Future<Output = ()> {
    let signalled = signalled();
    async {
        signalled.await;
        sleep(PAUSE).await;
    }
}

/// Returns whether it all went well.
pub async fn clean_up() -> bool {
    let steps = async {
        let flushed = flush().await;
        record("release");
        record("close");
        flushed
    };
    timeout(CLEANUP, steps).await == Ok(true)
}

async fn flush() -> bool {
    match env::var("FAULT").as_deref() {
        Ok("hang_flush") => future::pending().await,
        Ok("block_flush") => thread::sleep(Duration::MAX),
        Ok("panic_flush") => panic!("the flush was told to panic"),
        Ok(_) => return false,
        Err(_) => record("flush"),
    }
    sleep(Duration::from_millis(
        env::var("FLUSH_MS").map_or(0, |ms| ms.parse().unwrap()),
    ))
    .await;
    true
}
