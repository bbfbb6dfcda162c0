//! Audit records, batched in memory.

use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use serde::Serialize;
use sqlx::types::Json;

use crate::database::Database;
use crate::reservation::{Reservation, Status};

#[derive(Default)]
pub struct Audit {
    unwritten: Mutex<Vec<Record>>,
}

#[derive(Clone, Serialize)]
struct Record {
    id: i64,
    event: &'static str,
    at: f64,
}

impl Audit {
    pub fn record(&self, changed: &Reservation) {
        let event = match changed.status {
            Status::Held => "reserved",
            Status::Paid => "paid",
            Status::Expired => "expired",
        };
        let at = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        self.unwritten.lock().unwrap().push(Record {
            id: changed.id,
            event,
            at,
        });
    }
}

/// Never overlaps itself: a worker's runs do not, and hooks start only once workers have ended.
#[graceful::worker(every = "1s")]
async fn write_audit(audit: &Audit, database: &Database) -> sqlx::Result<()> {
    // Records stay until they are committed, so a run that fails or is cut loses none.
    let batch = audit.unwritten.lock().unwrap().clone();
    if batch.is_empty() {
        return Ok(());
    }
    let sql = "INSERT OR IGNORE INTO audit (reservation_id, event, happened_at)
               SELECT value ->> 'id', value ->> 'event', value ->> 'at' FROM json_each(?)";
    let mut tx = database.begin().await?;
    sqlx::query(sql)
        .bind(Json(&batch))
        .execute(&mut *tx)
        .await?;
    tx.commit().await?;
    audit.unwritten.lock().unwrap().drain(..batch.len());
    Ok(())
}

/// With no timeout it gets most of the time that is left, which a peer's lock may call for.
#[graceful::on_shutdown(phase = "flush")]
async fn flush_audit(audit: &Audit, database: &Database) -> sqlx::Result<()> {
    write_audit(audit, database).await
}
