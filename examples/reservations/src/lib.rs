//! A ticket reservation service that loses nothing in a rolling deploy, and a client for it.
//!
//! At shutdown, once the requests and the confirmations have drained, three hooks run in turn:
//! `audit::flush_audit`, `lease::release_lease` and `database::close_database`.

mod audit;
mod box_office;
mod client;
mod confirmation;
mod database;
mod expiry;
mod idempotency;
mod lease;
mod reservation;
mod routes;
mod settings;

use std::sync::Arc;

use anyhow::Context;
use axum::Router;

pub use client::{Client, ClientError};
pub use reservation::{Reservation, Status};
pub use settings::Settings;

use audit::Audit;
use box_office::BoxOffice;
use database::Database;
use lease::Lease;

/// Opens the database, starts the background work, and returns the routes to serve.
pub async fn start(settings: &Settings) -> anyhow::Result<Router> {
    let database = Database::open(&settings.database)
        .await
        .with_context(|| format!("cannot open {}", settings.database.display()))?;
    let database = graceful::provide(database);
    let audit = graceful::provide(Audit::default());
    let lease = graceful::provide(Lease::new());
    let office = Arc::new(BoxOffice::new(database, audit, settings.seats));
    expiry::start(office.clone(), lease, settings);
    Ok(routes::router(office))
}
