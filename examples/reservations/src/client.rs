//! A client that retries, and gives every try of a write the same key.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::json;
use uuid::Uuid;

use crate::Reservation;

const TIMEOUT_OF_A_TRY: Duration = Duration::from_secs(15);
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_secs(2))
    .with_max_times(15)
    .with_jitter();

/// Calls the service, and retries after a broken connection, a timeout, or a 502, 503 or 504.
///
/// A write whose future is dropped, or that runs out of retries, may or may not have been applied.
///
/// ```no_run
/// # async fn example() -> Result<(), reservations::ClientError> {
/// let client = reservations::Client::new("127.0.0.1:8080")?;
/// let held = client.reserve(7, "me").await?;
/// client.pay(held.id).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    url: String,
}

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// No usable answer came.
    #[error(transparent)]
    Transport(#[from] reqwest::Error),
    /// The answer's status, which was not a success, and its text.
    #[error("{0}: {1}")]
    Status(StatusCode, String),
}

impl Client {
    /// Makes a client of the service at `address`, which is a host and a port.
    pub fn new(address: impl std::fmt::Display) -> Result<Self, ClientError> {
        let http = reqwest::Client::builder()
            .no_proxy()
            .timeout(TIMEOUT_OF_A_TRY)
            .build()?;
        Ok(Self {
            http,
            url: format!("http://{address}/reservations"),
        })
    }

    /// Holds `seat` for `name`.
    pub async fn reserve(&self, seat: u32, name: &str) -> Result<Reservation, ClientError> {
        let body = json!({ "seat": seat, "name": name });
        write(|| self.http.post(&self.url).json(&body)).await
    }

    /// Pays for a reservation that is held.
    pub async fn pay(&self, id: i64) -> Result<Reservation, ClientError> {
        write(|| self.http.post(format!("{}/{id}/payment", self.url))).await
    }

    /// Fetches a reservation.
    pub async fn look_up(&self, id: i64) -> Result<Reservation, ClientError> {
        retry(|| self.http.get(format!("{}/{id}", self.url))).await
    }
}

async fn write(request: impl Fn() -> RequestBuilder) -> Result<Reservation, ClientError> {
    let key = Uuid::new_v4().to_string();
    retry(|| request().header("Idempotency-Key", &key)).await
}

async fn retry(request: impl Fn() -> RequestBuilder) -> Result<Reservation, ClientError> {
    (|| send(request())).retry(RETRIES).when(is_transient).await
}

async fn send(request: RequestBuilder) -> Result<Reservation, ClientError> {
    let response = request.send().await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response.json().await?);
    }
    let text = response.text().await?;
    Err(ClientError::Status(status, text.trim_end().to_owned()))
}

fn is_transient(error: &ClientError) -> bool {
    match error {
        ClientError::Transport(error) => !error.is_builder(),
        ClientError::Status(status, _) => matches!(status.as_u16(), 502..=504),
    }
}
