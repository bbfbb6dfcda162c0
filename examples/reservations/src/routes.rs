//! The HTTP interface.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, State};
use axum::http::{StatusCode, request::Parts};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use tokio_stream::{StreamExt, wrappers::BroadcastStream};

use crate::box_office::BoxOffice;
use crate::reservation::{self, Command, Refusal, Reservation};

pub fn router(office: Arc<BoxOffice>) -> Router {
    Router::new()
        .route("/readyz", get(graceful::http::readiness))
        .route("/reservations", post(reserve))
        .route("/reservations/{id}", get(look_up))
        .route("/reservations/{id}/payment", post(pay))
        .route("/events", get(events))
        .with_state(office)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewReservation {
    seat: u32,
    name: String,
}

async fn reserve(
    State(office): State<Arc<BoxOffice>>,
    IdempotencyKey(key): IdempotencyKey,
    Json(NewReservation { seat, name }): Json<NewReservation>,
) -> Result<(StatusCode, Json<Reservation>), Failure> {
    if !(1..=office.seats).contains(&seat) {
        return Err(Failure::NoSuchSeat {
            seats: office.seats,
        });
    }
    if name.trim().is_empty() || name.chars().count() > 200 {
        return Err(Failure::BadName);
    }
    let made = office
        .execute(key, Command::Reserve { seat, name })
        .await??;
    Ok((StatusCode::CREATED, Json(made)))
}

async fn pay(
    State(office): State<Arc<BoxOffice>>,
    Path(id): Path<i64>,
    IdempotencyKey(key): IdempotencyKey,
) -> Result<Json<Reservation>, Failure> {
    Ok(Json(office.execute(key, Command::Pay { id }).await??))
}

async fn look_up(
    State(office): State<Arc<BoxOffice>>,
    Path(id): Path<i64>,
) -> Result<Json<Reservation>, Failure> {
    let found = reservation::find(&office.database.readers, id).await;
    let found = found.map_err(anyhow::Error::from)?;
    Ok(Json(found.ok_or(Refusal::NotFound(id))?))
}

/// The changes that this instance makes. `serve` ends the stream when the drain begins.
async fn events(State(office): State<Arc<BoxOffice>>) -> impl IntoResponse {
    let events = BroadcastStream::new(office.changes.subscribe())
        // A listener that falls behind is disconnected, rather than left with a gap it cannot see.
        .map_while(Result::ok)
        .map(|change| Event::default().json_data(change));
    Sse::new(events).keep_alive(KeepAlive::default())
}

struct IdempotencyKey(String);

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Failure> {
        let key = request.headers.get("idempotency-key");
        key.and_then(|key| key.to_str().ok())
            .filter(|key| (1..=255).contains(&key.len()))
            .map(|key| Self(key.to_owned()))
            .ok_or(Failure::BadKey)
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("a write needs an Idempotency-Key header of 1 to 255 ASCII characters")]
    BadKey,
    #[error("seat must be from 1 to {seats}")]
    NoSuchSeat { seats: u32 },
    #[error("name must have 1 to 200 characters, and not be blank")]
    BadName,
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the request could not be completed; send it again unchanged")]
    Unavailable(#[from] anyhow::Error),
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match &self {
            Self::BadKey => StatusCode::BAD_REQUEST,
            Self::NoSuchSeat { .. } | Self::BadName | Self::Refused(Refusal::KeyReused) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Self::Refused(Refusal::NotFound(_)) => StatusCode::NOT_FOUND,
            Self::Refused(_) => StatusCode::CONFLICT,
            Self::Unavailable(cause) => {
                tracing::error!("a request failed: {cause:#}");
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        (status, format!("{self}\n")).into_response()
    }
}
