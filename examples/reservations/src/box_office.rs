//! A write, and everything that follows from it.

use std::sync::Arc;

use graceful::Queue;
use serde::Serialize;
use tokio::sync::broadcast;

use crate::audit::Audit;
use crate::confirmation;
use crate::database::Database;
use crate::idempotency::{self, Attempt};
use crate::reservation::{Answer, Command, Reservation, Status};

pub struct BoxOffice {
    pub database: Arc<Database>,
    pub seats: u32,
    pub changes: broadcast::Sender<SeatChange>,
    audit: Arc<Audit>,
    confirmations: Queue<Reservation>,
}

/// What anyone may see of a change.
#[derive(Clone, Serialize)]
pub struct SeatChange {
    seat: u32,
    status: Status,
}

impl BoxOffice {
    pub fn new(database: Arc<Database>, audit: Arc<Audit>, seats: u32) -> Self {
        Self {
            confirmations: confirmation::queue(database.clone()),
            changes: broadcast::Sender::new(1024),
            database,
            seats,
            audit,
        }
    }

    /// Carries out `command`, once for each `key`.
    ///
    /// A handler is dropped when its client hangs up, which may be just after the commit. So the
    /// work is a task of its own, which runs on, and which the drain waits for.
    pub async fn execute(self: Arc<Self>, key: String, command: Command) -> anyhow::Result<Answer> {
        graceful::spawn(async move {
            match idempotency::apply_once(&self.database, &key, &command).await? {
                Attempt::First(Ok(changed)) => {
                    self.announce(&changed);
                    if changed.status == Status::Held {
                        self.confirmations.send(changed.clone()).await?;
                    }
                    Ok(Ok(changed))
                }
                Attempt::First(answer) | Attempt::Repeat(answer) => Ok(answer),
            }
        })
        .await?
    }

    /// Tells the audit log and the event streams of a change that has been committed.
    pub fn announce(&self, changed: &Reservation) {
        self.audit.record(changed);
        // This fails only if nobody is listening.
        let _ = self.changes.send(SeatChange {
            seat: changed.seat,
            status: changed.status,
        });
    }
}
