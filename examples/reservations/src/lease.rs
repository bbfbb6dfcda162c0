//! A lease that picks the one instance that sweeps.

use sqlx::SqliteConnection;
use uuid::Uuid;

use crate::database::Database;

/// How long the peers of an instance that was killed wait for its lease.
const TERM_SECONDS: u32 = 30;

pub struct Lease {
    holder: String,
}

impl Lease {
    pub fn new() -> Self {
        Self {
            holder: Uuid::new_v4().to_string(),
        }
    }

    /// Takes or renews the lease, unless a peer has it. The answer holds until `tx` ends.
    pub async fn claim(&self, tx: &mut SqliteConnection) -> sqlx::Result<bool> {
        let sql = "INSERT INTO leases VALUES ('sweep', ?, unixepoch('subsec') + ?)
                   ON CONFLICT DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
                   WHERE holder = excluded.holder OR expires_at < unixepoch('subsec')";
        let claim = sqlx::query(sql).bind(&self.holder).bind(TERM_SECONDS);
        Ok(claim.execute(tx).await?.rows_affected() == 1)
    }
}

#[graceful::worker(every = "1s", immediately)]
async fn claim_lease(lease: &Lease, database: &Database) -> sqlx::Result<()> {
    let mut tx = database.begin().await?;
    lease.claim(&mut tx).await?;
    tx.commit().await
}

#[graceful::on_shutdown(phase = "release", timeout = "2s")]
async fn release_lease(lease: &Lease, database: &Database) -> sqlx::Result<()> {
    let mut tx = database.begin().await?;
    let sql = "DELETE FROM leases WHERE holder = ?";
    sqlx::query(sql)
        .bind(&lease.holder)
        .execute(&mut *tx)
        .await?;
    tx.commit().await
}
