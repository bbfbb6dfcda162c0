//! Reservations, and the rules for changing them.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::{SqliteConnection, SqliteExecutor};

/// One person's claim to one seat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Reservation {
    /// What to pay for it or look it up by.
    pub id: i64,
    /// The seat's number.
    pub seat: u32,
    /// Who it is for.
    pub name: String,
    /// How it stands.
    pub status: Status,
}

/// How a reservation stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub enum Status {
    /// The seat is kept for a while, until it is paid for.
    Held,
    /// The seat is kept for good.
    Paid,
    /// Payment did not come in time, and the seat was freed.
    Expired,
}

/// A write that a client asks for.
#[derive(Serialize)]
pub enum Command {
    Reserve { seat: u32, name: String },
    Pay { id: i64 },
}

/// Why a well-formed request was turned down.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    #[error("seat {0} is taken")]
    SeatTaken(u32),
    #[error("there is no reservation {0}")]
    NotFound(i64),
    #[error("reservation {0} is already paid")]
    AlreadyPaid(i64),
    #[error("reservation {0} has expired")]
    Expired(i64),
    #[error("this Idempotency-Key was used for a different request")]
    KeyReused,
}

pub type Answer = Result<Reservation, Refusal>;

impl Command {
    pub async fn apply(&self, tx: &mut SqliteConnection) -> sqlx::Result<Answer> {
        match self {
            Self::Reserve { seat, name } => reserve(tx, *seat, name).await,
            Self::Pay { id } => pay(tx, *id).await,
        }
    }
}

async fn reserve(tx: &mut SqliteConnection, seat: u32, name: &str) -> sqlx::Result<Answer> {
    let sql =
        "INSERT INTO reservations (seat, name) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING *";
    let made = sqlx::query_as(sql)
        .bind(seat)
        .bind(name)
        .fetch_optional(tx)
        .await?;
    Ok(made.ok_or(Refusal::SeatTaken(seat)))
}

async fn pay(tx: &mut SqliteConnection, id: i64) -> sqlx::Result<Answer> {
    Ok(match find(&mut *tx, id).await?.map(|found| found.status) {
        None => Err(Refusal::NotFound(id)),
        Some(Status::Paid) => Err(Refusal::AlreadyPaid(id)),
        Some(Status::Expired) => Err(Refusal::Expired(id)),
        Some(Status::Held) => {
            let sql = "UPDATE reservations SET status = 'paid' WHERE id = ? RETURNING *";
            Ok(sqlx::query_as(sql).bind(id).fetch_one(tx).await?)
        }
    })
}

pub async fn find(from: impl SqliteExecutor<'_>, id: i64) -> sqlx::Result<Option<Reservation>> {
    let sql = "SELECT * FROM reservations WHERE id = ?";
    sqlx::query_as(sql).bind(id).fetch_optional(from).await
}

/// Cancels the holds that are older than `hold`, and returns them.
pub async fn expire(tx: &mut SqliteConnection, hold: Duration) -> sqlx::Result<Vec<Reservation>> {
    let sql = "UPDATE reservations SET status = 'expired'
               WHERE status = 'held' AND created_at <= unixepoch('subsec') - ? RETURNING *";
    sqlx::query_as(sql)
        .bind(hold.as_secs_f64())
        .fetch_all(tx)
        .await
}
