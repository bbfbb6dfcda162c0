//! Scenarios in which the service itself, or its surroundings, are broken.

use std::io::{self, ErrorKind, PipeWriter, Write};
use std::thread;

use anyhow::Result;
use hyper::Method;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::signal::Signal;
use tokio::time::{sleep, timeout};

use super::client::{Client, QUICK, fetch};
use super::ending::CLEANUP;
use super::service::Service;
use super::{Outcome, Setup, TOO_LONG};

async fn still_cleans_up(mut service: Service<'_>) -> Result<Outcome> {
    service.stop().await?;
    Ok(service.end().await?.cleaned_up().outcome())
}

/// Handlers hold every executor thread.
pub async fn blocked_executor(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let mut clients = Vec::new();
    for _ in 0..4 * thread::available_parallelism()?.get() {
        clients.push(Client::used(&service.endpoint, QUICK).await?);
    }
    let mut replies = Vec::new();
    for client in &mut clients {
        replies.push(
            client
                .send(Method::GET, &setup.lasting("/block", TOO_LONG))
                .await,
        );
    }
    sleep(setup.time(50)).await;
    let probe = timeout(setup.time(100), fetch(&service.endpoint, "/readyz")).await;
    let probe = probe.map_or("unanswered".to_owned(), |reply| reply.to_string());
    service.stop().await?;
    let ending = service.end().await?.note(format!("probe {probe}"));
    Ok(ending.cleaned_up().outcome())
}

/// A job on the blocking pool outlasts the grace period.
pub async fn long_blocking_job(setup: Setup<'_>) -> Result<Outcome> {
    let service = Service::start(setup).await?;
    Client::used(&service.endpoint, &setup.lasting("/blocking", TOO_LONG)).await?;
    still_cleans_up(service).await
}

pub async fn hang_flush(setup: Setup<'_>) -> Result<Outcome> {
    broken_flush(setup, "hang_flush").await
}

pub async fn block_flush(setup: Setup<'_>) -> Result<Outcome> {
    broken_flush(setup, "block_flush").await
}

pub async fn panic_flush(setup: Setup<'_>) -> Result<Outcome> {
    broken_flush(setup, "panic_flush").await
}

pub async fn error_flush(setup: Setup<'_>) -> Result<Outcome> {
    broken_flush(setup, "error_flush").await
}

/// The later steps still run, and the exit code tells of the failure.
async fn broken_flush(setup: Setup<'_>, fault: &str) -> Result<Outcome> {
    let mut service = Service::start_with(setup, &[("FAULT", fault)], None).await?;
    service.stop().await?;
    let ending = service.end().await?.admitted_failure();
    Ok(ending.recorded(&CLEANUP[1..]).outcome())
}

/// The first SIGINT waits for a slow request; the second does not.
pub async fn second_sigint(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let mut client = Client::used(&service.endpoint, QUICK).await?;
    let _reply = client
        .send(Method::GET, &setup.lasting("/work", TOO_LONG))
        .await;
    service.stop_with(Signal::SIGINT).await?;
    sleep(setup.time(200)).await;
    let second = service.since_signal();
    service.signal(Signal::SIGINT)?;
    let ending = service
        .end()
        .await?
        .note(format!("second signal at {second:.2?}"));
    Ok(ending.within(second + setup.time(500)).outcome())
}

/// Whatever read the service's output has gone.
pub async fn stderr_closed(setup: Setup<'_>) -> Result<Outcome> {
    let (reader, writer) = io::pipe()?;
    let service = Service::start_with(setup, &[], Some(&writer)).await?;
    drop(reader);
    still_cleans_up(service).await
}

/// Whatever reads the service's output has stalled, so any write blocks.
pub async fn stderr_full(setup: Setup<'_>) -> Result<Outcome> {
    let (_reader, writer) = io::pipe()?;
    let service = Service::start_with(setup, &[], Some(&writer)).await?;
    // The service shares the pipe's mode, so its start-up messages should be out first.
    sleep(setup.time(100)).await;
    fill(&writer)?;
    still_cleans_up(service).await
}

fn fill(mut pipe: &PipeWriter) -> Result<()> {
    fcntl(pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    // A byte at a time, since a pipe that refuses a long write may yet take a short one.
    let full = loop {
        if let Err(error) = pipe.write_all(b".") {
            break error;
        }
    };
    anyhow::ensure!(full.kind() == ErrorKind::WouldBlock, full);
    fcntl(pipe, FcntlArg::F_SETFL(OFlag::empty()))?;
    Ok(())
}
