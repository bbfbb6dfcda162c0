//! A web service that loses no request and no buffered write when it is stopped.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex};
use std::{env, time::Duration};

use anyhow::Context;
use axum::{Router, extract::State, http::StatusCode, routing::get};
use tokio::net::TcpListener;

const LOG: &str = "quickstart.log";
const LOCK: &str = "quickstart.lock";

struct Log(Mutex<BufWriter<File>>);
struct Lock(&'static str);

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() -> anyhow::Result<()> {
    tracing_subscriber::fmt().init();

    File::create_new(LOCK).with_context(|| format!("cannot take {LOCK}"))?;
    graceful::provide(Lock(LOCK));
    let file = File::options().create(true).append(true).open(LOG)?;
    let log = graceful::provide(Log(Mutex::new(BufWriter::new(file))));

    let app = Router::new()
        .route("/slow", get(slow))
        .route("/readyz", get(graceful::http::readiness))
        .with_state(log);
    let address = env::var("ADDRESS").unwrap_or("127.0.0.1:8080".into());
    let listener = TcpListener::bind(address).await?;
    let address = listener.local_addr()?;

    println!("listening on {address}");
    println!("run `curl {address}/slow` in another terminal, then press Ctrl-C here");
    println!("curl still gets its answer, {LOG} records it, and {LOCK} is removed");
    graceful::http::serve(listener, app).await?;
    Ok(())
}

async fn slow(State(log): State<Arc<Log>>) -> Result<&'static str, StatusCode> {
    println!("working on a slow request");
    tokio::time::sleep(Duration::from_secs(3)).await;
    writeln!(log.0.lock().unwrap(), "answered /slow")
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok("done\n")
}

#[graceful::on_shutdown(phase = "flush", timeout = "2s")]
fn flush_log(log: &Log) -> io::Result<()> {
    log.0.lock().unwrap().flush()
}

#[graceful::on_shutdown(phase = "release")]
fn release_lock(lock: &Lock) -> io::Result<()> {
    fs::remove_file(lock.0)
}
