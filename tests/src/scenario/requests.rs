//! Scenarios about a request that meets the shutdown.

use anyhow::Result;
use hyper::Method;
use tokio::time::{sleep, sleep_until};

use super::client::{Client, QUICK, Reply, fetch};
use super::ending::{CLEANUP, Ending};
use super::service::Service;
use super::{DRAIN, Outcome, PAUSE, Setup, TOO_LONG};

/// Long enough to outlast the pause, and short enough for the drain.
const MIDDLING: u64 = 1200;
/// Part of an HTTP/1 request line, or of an HTTP/2 HEADERS frame.
const PART_OF_A_HEAD: usize = 12;

fn answered(ending: Ending, reply: Reply) -> Ending {
    ending
        .note(reply)
        .require(reply.is(200), "a 200")
        .succeeded()
}

fn before_cleanup(event: &str) -> Vec<&str> {
    [&[event][..], &CLEANUP].concat()
}

/// A request that began before the signal is answered before the cleanup.
pub async fn in_flight(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let mut client = Client::used(&service.endpoint, QUICK).await?;
    let reply = client
        .send(Method::POST, &setup.lasting("/work", MIDDLING))
        .await;
    service.stop().await?;
    let reply = reply.await;
    let ending = answered(service.end().await?, reply);
    Ok(ending.recorded(&before_cleanup("work-done")).outcome())
}

/// Readiness fails early in the pause, and new clients are served for the rest of it.
pub async fn readiness(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    service.stop().await?;
    service.become_unready().await;
    let turned = service.since_signal();
    let (mut rounds, mut good) = (0, 0);
    while service.is_before(PAUSE - 100) {
        let probe = fetch(&service.endpoint, "/readyz").await;
        let work = fetch(&service.endpoint, QUICK).await;
        // A round that ran past the pause may rightly have been refused.
        if service.is_before(PAUSE) {
            rounds += 1;
            good += u32::from(probe.is(503) && work.is(200));
        }
        sleep(setup.time(20)).await;
    }
    let ending = service.end().await?;
    Ok(ending
        .note(format!(
            "unready after {turned:.2?}, then served {good} of {rounds}"
        ))
        .require(turned < setup.time(PAUSE / 2), "a 503 early in the pause")
        .require(rounds > 0 && good == rounds, "service throughout the pause")
        .succeeded()
        .cleaned_up()
        .outcome())
}

/// A connection opens just before the listener closes, and its request comes just after.
pub async fn late_request(setup: Setup<'_>) -> Result<Outcome> {
    across_the_close(Service::start(setup).await?, setup, None, 0).await
}

/// The listener closes in the middle of a new connection's request head.
pub async fn half_sent_head(setup: Setup<'_>) -> Result<Outcome> {
    across_the_close(Service::start(setup).await?, setup, None, PART_OF_A_HEAD).await
}

/// The same on a kept-alive connection. In HTTP/2 that would have had its GOAWAY by then.
pub async fn half_sent_head_reused(setup: Setup<'_>) -> Result<Outcome> {
    let service = Service::start(setup).await?;
    let client = Client::used(&service.endpoint, QUICK).await?;
    across_the_close(service, setup, Some(client), PART_OF_A_HEAD).await
}

async fn across_the_close(
    mut service: Service<'_>,
    setup: Setup<'_>,
    client: Option<Client>,
    early_bytes: usize,
) -> Result<Outcome> {
    service.stop().await?;
    sleep_until(service.at(PAUSE - 200)).await;
    let mut client = match client {
        Some(client) => client,
        None => Client::connect(&service.endpoint).await?,
    };
    // HTTP/2 exchanges its settings meanwhile.
    sleep_until(service.at(PAUSE - 100)).await;
    client.valve.shut_after(early_bytes);
    let reply = client.send(Method::GET, QUICK).await;
    service.close_listener().await;
    sleep(setup.time(100)).await;
    client.valve.open();
    let reply = reply.await;
    Ok(answered(service.end().await?, reply).cleaned_up().outcome())
}

/// A task that a handler left behind finishes before the cleanup.
pub async fn detached_task(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    Client::used(&service.endpoint, &setup.lasting("/detach", MIDDLING)).await?;
    service.stop().await?;
    let ending = service.end().await?.succeeded();
    Ok(ending.recorded(&before_cleanup("detached-done")).outcome())
}

/// One handler cannot finish, and many are due around the deadline. None writes after the flush.
pub async fn slow_request(setup: Setup<'_>) -> Result<Outcome> {
    let flush = setup.time(200).as_millis().to_string();
    let mut service = Service::start_with(setup, &[("FLUSH_MS", &flush)], None).await?;
    let lengths = (PAUSE + DRAIN..PAUSE + DRAIN + 500).step_by(500 / setup.crowd(50));
    // All connect first, so that slow handshakes do not spread the requests out.
    let mut clients = Vec::new();
    for length in lengths.chain([TOO_LONG]) {
        clients.push((Client::used(&service.endpoint, QUICK).await?, length));
    }
    let mut replies = Vec::new();
    for (client, length) in &mut clients {
        replies.push(
            client
                .send(Method::GET, &setup.lasting("/work", *length))
                .await,
        );
    }
    service.stop().await?;
    let slowest = replies.pop().expect("one was sent").await;
    let ending = service.end().await?;
    let from_flush = ending.events.iter().skip_while(|event| *event != "flush");
    let late = from_flush.filter(|event| *event == "work-done").count();
    Ok(ending
        .note(format!("slowest {slowest}; {late} writes after the flush"))
        .require(!slowest.is(200), "no 200 for unfinished work")
        .require(late == 0, "no write after the flush")
        .admitted_failure()
        .cleaned_up()
        .outcome())
}
