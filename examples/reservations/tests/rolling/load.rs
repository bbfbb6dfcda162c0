//! Clients that each reserve one new seat after another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::client::Client;
use crate::wait_until;

pub const SEATS: u32 = 10_000_000;
const CONNECTIONS: u32 = 64;

/// A seat that was asked for, and the id of its reservation.
pub type Answer = (u32, anyhow::Result<i64>);

#[derive(Default)]
struct Shared {
    last_seat: AtomicU32,
    acknowledged: AtomicU32,
    finished: AtomicBool,
}

pub struct Load {
    shared: Arc<Shared>,
    clients: JoinSet<Vec<Answer>>,
}

impl Load {
    pub fn start(runtime: &Handle, client: impl Fn() -> Client) -> Self {
        let shared = Arc::<Shared>::default();
        let mut clients = JoinSet::new();
        for _ in 0..CONNECTIONS {
            clients.spawn_on(reserve_seats(client(), shared.clone()), runtime);
        }
        Self { shared, clients }
    }

    /// Waits for a few more reservations per client, so that no deploy meets an idle service.
    pub fn wait_for_progress(&self) {
        let acknowledged = || self.shared.acknowledged.load(Relaxed);
        let target = acknowledged() + 2 * CONNECTIONS;
        wait_until("the load makes progress", || acknowledged() >= target);
    }

    /// Lets the requests in flight end, and returns every answer.
    pub async fn finish(self) -> Vec<Answer> {
        self.shared.finished.store(true, Relaxed);
        let answers = self.clients.join_all().await;
        answers.into_iter().flatten().collect()
    }
}

async fn reserve_seats(mut client: Client, shared: Arc<Shared>) -> Vec<Answer> {
    let mut answers = Vec::new();
    while !shared.finished.load(Relaxed) {
        let seat = shared.last_seat.fetch_add(1, Relaxed) + 1;
        assert!(seat <= SEATS, "the seats ran out");
        let id = client.reserve(seat).await;
        shared.acknowledged.fetch_add(id.is_ok().into(), Relaxed);
        answers.push((seat, id));
    }
    answers
}
