//! Scenarios about connections: idle, busy, silent, and not yet accepted.

use std::cell::Cell;
use std::iter::Sum;
use std::mem;

use anyhow::Result;
use futures_util::future::{join_all, try_join_all};
use hyper::Method;
use nix::sys::signal::Signal;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::client::{Client, QUICK, Reply, ask};
use super::ending::Ending;
use super::service::Service;
use super::{DRAIN, GRACE, Outcome, PAUSE, Setup, Verdict};

#[derive(Clone, Copy, Default)]
struct Tally {
    sent: usize,
    lost: usize,
}

impl Tally {
    fn of(reply: Reply) -> Self {
        Self {
            sent: 1,
            lost: usize::from(!reply.is(200)),
        }
    }

    async fn of_all(replies: JoinSet<Reply>) -> Self {
        replies.join_all().await.into_iter().map(Self::of).sum()
    }

    fn judge(self, ending: Ending) -> Ending {
        ending
            .note(format!("lost {} of {}", self.lost, self.sent))
            .require(self.sent > 0 && self.lost == 0, "every request answered")
            .cleaned_up()
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            sent: a.sent + b.sent,
            lost: a.lost + b.lost,
        })
    }
}

/// Connections that only sit in a client's pool do not use up the drain.
pub async fn idle_keep_alive(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let _pool = pool(&service, setup.crowd(50)).await?;
    service.stop().await?;
    let ending = service.end().await?.within(setup.time(PAUSE + DRAIN / 2));
    Ok(ending.succeeded().cleaned_up().outcome())
}

async fn pool(service: &Service<'_>, size: usize) -> Result<Vec<Client>> {
    try_join_all((0..size).map(|_| Client::used(&service.endpoint, QUICK))).await
}

/// Nor does a peer that never speaks, or over HTTP/2 one that stops answering pings.
pub async fn silent_connection(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let _mute = service.endpoint.dial().await?;
    let dead = Client::used(&service.endpoint, QUICK).await?;
    dead.valve.shut_after(0);
    service.stop().await?;
    let ending = service
        .end()
        .await?
        .within(setup.time(PAUSE + DRAIN * 3 / 4));
    Ok(ending.succeeded().cleaned_up().outcome())
}

/// Like a balancer, clients keep using a connection until they are told to stop. An HTTP/1
/// connection that closes unannounced counts as a loss: only luck keeps a request from crossing it.
pub async fn busy_keep_alive(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let clients = pool(&service, setup.crowd(32)).await?;
    let (endpoint, in_rotation) = (service.endpoint.clone(), Cell::new(true));
    let keep_busy = async |(seed, mut client): (u64, Client)| {
        let (mut random, mut tallies) = (fastrand::Rng::with_seed(seed), Vec::new());
        loop {
            sleep(setup.time(random.u64(..50))).await;
            let reply = client.send(Method::POST, QUICK).await.await;
            if !(reply == Reply::Declined && setup.transport.is_http2()) {
                tallies.push(Tally::of(reply));
            }
            if matches!(reply, Reply::Whole { is_last: false, .. }) {
                continue;
            }
            if !in_rotation.get() {
                break;
            }
            match Client::connect(&endpoint).await {
                Ok(fresh) => client = fresh,
                Err(_) => {
                    tallies.push(Tally::of(Reply::Broken));
                    break;
                }
            }
        }
        tallies
    };
    let (tallies, stopped) = tokio::join!(join_all((0..).zip(clients).map(keep_busy)), async {
        let stopped = service.stop().await;
        if stopped.is_ok() {
            service.become_unready().await;
        }
        in_rotation.set(false);
        stopped
    });
    stopped?;
    let tally: Tally = tallies.into_iter().flatten().sum();
    Ok(tally.judge(service.end().await?).succeeded().outcome())
}

/// Opens up to `count` connections, each of which asks at once. Stops at the first refusal.
async fn burst(service: &Service<'_>, setup: Setup<'_>, count: usize) -> JoinSet<Reply> {
    let mut replies = JoinSet::new();
    for _ in 0..setup.crowd(count) {
        let Ok(Ok(socket)) = timeout(setup.time(PAUSE), service.endpoint.dial()).await else {
            break;
        };
        replies.spawn(ask(socket, service.endpoint.clone(), QUICK));
    }
    replies
}

/// Clients connect as fast as they can while the listener closes, in three shutdowns.
pub async fn accept_queue(setup: Setup<'_>) -> Result<Outcome> {
    let mut tallies = Vec::new();
    let mut ending = race_the_close(setup, &mut tallies).await?;
    for _ in 1..3 {
        let earlier = ending.cleaned_up().outcome();
        ending = race_the_close(setup, &mut tallies).await?.require(
            earlier.verdict == Verdict::Pass,
            "cleanup in every shutdown",
        );
    }
    Ok(tallies.into_iter().sum::<Tally>().judge(ending).outcome())
}

async fn race_the_close(setup: Setup<'_>, tallies: &mut Vec<Tally>) -> Result<Ending> {
    let mut service = Service::start(setup).await?;
    service.stop().await?;
    sleep_until(service.at(PAUSE - 100)).await;
    // Each burst is sent while the last is being answered, so that the queue is seldom empty.
    let mut last = burst(&service, setup, 32).await;
    while !last.is_empty() {
        let size = if service.is_before(GRACE) { 32 } else { 0 };
        let next = burst(&service, setup, size).await;
        tallies.push(Tally::of_all(mem::replace(&mut last, next)).await);
    }
    service.end().await
}

/// The service gets no processor while its pause runs out, so the queue is full when it ends.
pub async fn accept_queue_stalled(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    service.stop().await?;
    service.become_unready().await;
    let pause_is_over = Instant::now() + setup.time(PAUSE + 50);
    service.signal(Signal::SIGSTOP)?;
    let replies = burst(&service, setup, 100).await;
    sleep_until(pause_is_over).await;
    service.signal(Signal::SIGCONT)?;
    let tally = Tally::of_all(replies).await;
    Ok(tally.judge(service.end().await?).outcome())
}
