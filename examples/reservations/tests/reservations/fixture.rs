//! The service, called without a socket, and a view of its database.
//!
//! SQLite works on threads of its own, which a paused clock would not wait for. So the clock is real.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::{Router, http::Request};
use graceful_tests::CEILING;
use reservations::Settings;
use serde_json::json;
use sqlx::{SqlitePool, sqlite::SqliteConnectOptions};
use tempfile::TempDir;
use tower::ServiceExt;

pub struct Service {
    pub app: Router,
    pub database: SqlitePool,
    _directory: TempDir,
}

impl Service {
    pub async fn start() -> Self {
        Self::holding_for(Duration::from_hours(1)).await
    }

    pub async fn holding_for(hold: Duration) -> Self {
        let directory = TempDir::new().unwrap();
        let settings = Settings {
            address: String::new(),
            database: directory.path().join("test.db"),
            hold,
            sweep: Duration::from_millis(100),
            seats: 100,
        };
        let app = reservations::start(&settings).await.unwrap();
        graceful::ready();
        let file = SqliteConnectOptions::new()
            .filename(&settings.database)
            .busy_timeout(CEILING);
        Self {
            app,
            database: SqlitePool::connect_lazy_with(file),
            _directory: directory,
        }
    }

    pub async fn reserve(&self, key: &str, seat: u32) -> (u16, String) {
        let body = json!({ "seat": seat, "name": "me" }).to_string();
        self.post("/reservations", key, &body).await
    }

    pub async fn pay(&self, key: &str, id: i64) -> (u16, String) {
        self.post(&format!("/reservations/{id}/payment"), key, "")
            .await
    }

    pub async fn post(&self, path: &str, key: &str, body: &str) -> (u16, String) {
        let request = Request::post(path)
            .header("Content-Type", "application/json")
            .header("Idempotency-Key", key);
        self.call(request.body(body.to_owned().into()).unwrap())
            .await
    }

    pub async fn call(&self, request: Request<Body>) -> (u16, String) {
        let response = self.app.clone().oneshot(request).await.unwrap();
        let status = response.status().as_u16();
        let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
        (status, String::from_utf8(body.into()).unwrap())
    }

    pub async fn column(&self, sql: &'static str) -> Vec<String> {
        sqlx::query_scalar(sql)
            .fetch_all(&self.database)
            .await
            .unwrap()
    }

    pub async fn execute(&self, sql: &'static str) {
        sqlx::raw_sql(sql).execute(&self.database).await.unwrap();
    }

    pub async fn wait_for_row(&self, sql: &'static str) {
        let found = async {
            while self.column(sql).await.is_empty() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(CEILING, found).await.expect(sql);
    }

    /// Shuts down, and checks for one reservation, with one audit record and one confirmation.
    pub async fn assert_reserved_once(&self) {
        shut_down().await;
        assert_eq!(self.column("SELECT name FROM reservations").await, ["me"]);
        assert_eq!(self.column("SELECT event FROM audit").await, ["reserved"]);
        let sent = self.column("SELECT message FROM confirmations").await;
        assert_eq!(sent, ["Seat 7 is held for me."]);
    }
}

pub async fn shut_down() -> graceful::Report {
    let report = graceful::testing::shutdown().await;
    assert!(report.is_clean(), "{report}");
    report
}

pub fn get(path: &str) -> Request<Body> {
    Request::get(path).body(Body::empty()).unwrap()
}
