//! Applies a command once, however often it is sent.

use sqlx::{SqliteConnection, types::Json};

use crate::database::Database;
use crate::reservation::{Answer, Command, Refusal};

pub enum Attempt {
    First(Answer),
    Repeat(Answer),
}

/// Applies `command`, unless `key` has been seen. The key and the write commit together or not at all.
pub async fn apply_once(
    database: &Database,
    key: &str,
    command: &Command,
) -> sqlx::Result<Attempt> {
    // A concurrent repeat waits here, in this process or another, and then finds the key.
    let mut tx = database.begin().await?;
    let seen = sqlx::query_as("SELECT request = ?, answer FROM idempotency_keys WHERE key = ?")
        .bind(Json(command))
        .bind(key)
        .fetch_optional(&mut *tx)
        .await?;
    let attempt = match seen {
        Some((true, Json(answer))) => Attempt::Repeat(answer),
        Some((false, _)) => Attempt::Repeat(Err(Refusal::KeyReused)),
        None => {
            let answer = command.apply(&mut tx).await?;
            sqlx::query("INSERT INTO idempotency_keys (key, request, answer) VALUES (?, ?, ?)")
                .bind(key)
                .bind(Json(command))
                .bind(Json(&answer))
                .execute(&mut *tx)
                .await?;
            Attempt::First(answer)
        }
    };
    tx.commit().await?;
    Ok(attempt)
}

/// Forgets the keys that are a day old, which is far longer than a client retries for.
pub async fn forget_old_keys(tx: &mut SqliteConnection) -> sqlx::Result<()> {
    let sql = "DELETE FROM idempotency_keys WHERE created_at < unixepoch('now', '-1 day')";
    sqlx::query(sql).execute(tx).await?;
    Ok(())
}
