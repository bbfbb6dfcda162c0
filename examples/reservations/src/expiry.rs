//! The sweep, which cancels unpaid holds and forgets old keys.

use std::{sync::Arc, time::Duration};

use crate::box_office::BoxOffice;
use crate::lease::Lease;
use crate::{Settings, idempotency, reservation};

/// The period is known only at run time, so this is `every` and not `#[graceful::worker]`.
pub fn start(office: Arc<BoxOffice>, lease: Arc<Lease>, settings: &Settings) {
    let hold = settings.hold;
    let run = move || sweep(office.clone(), lease.clone(), hold);
    // At once, or instances that are replaced more often than the period would never sweep.
    graceful::every("sweep", settings.sweep, run).immediately();
}

async fn sweep(office: Arc<BoxOffice>, lease: Arc<Lease>, hold: Duration) -> sqlx::Result<()> {
    let mut tx = office.database.begin().await?;
    if !lease.claim(&mut tx).await? {
        return tx.rollback().await;
    }
    let expired = reservation::expire(&mut tx, hold).await?;
    idempotency::forget_old_keys(&mut tx).await?;
    tx.commit().await?;
    for reservation in &expired {
        office.announce(reservation);
    }
    Ok(())
}
