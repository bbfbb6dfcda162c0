//! Confirmations, sent from a queue so that requests do not wait for them.

use std::sync::Arc;

use graceful::Queue;

use crate::database::Database;
use crate::reservation::Reservation;

/// The drain has to empty the queue, so this many jobs must take well under `drain`.
/// When it is full, new reservations wait.
const BACKLOG: usize = 128;

pub fn queue(database: Arc<Database>) -> Queue<Reservation> {
    graceful::queue("confirmations", BACKLOG, move |made| {
        send(database.clone(), made)
    })
}

/// A table stands in for the mail server.
async fn send(database: Arc<Database>, made: Reservation) -> sqlx::Result<()> {
    let mut tx = database.begin().await?;
    sqlx::query("INSERT INTO confirmations (reservation_id, message) VALUES (?, ?)")
        .bind(made.id)
        .bind(format!("Seat {} is held for {}.", made.seat, made.name))
        .execute(&mut *tx)
        .await?;
    tx.commit().await
}
