//! The handlers. None of them looks at the shutdown.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use axum::Router;
use axum::extract::{Query, State, WebSocketUpgrade};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use futures_util::{StreamExt, stream};
use graceful::http::{WebSocket, readiness, websocket};
use tokio::time::sleep;

use crate::journal::Journal;

type Parameters = Query<HashMap<String, u64>>;

pub fn all(journal: Arc<Journal>) -> Router {
    Router::new()
        .route("/readyz", get(readiness))
        .route("/work", any(work))
        .route("/detach", any(detach))
        .route("/block", any(block))
        .route("/blocking", any(blocking))
        .route("/sse", get(events))
        .route("/ws", any(upgrade))
        .with_state(journal)
}

fn length(parameters: &Parameters) -> Duration {
    Duration::from_millis(parameters.get("ms").copied().unwrap_or(0))
}

async fn work(State(journal): State<Arc<Journal>>, parameters: Parameters) -> &'static str {
    let length = length(&parameters);
    if !length.is_zero() {
        sleep(length).await;
        journal.record("work-done");
    }
    "done\n"
}

async fn detach(State(journal): State<Arc<Journal>>, parameters: Parameters) {
    graceful::spawn(async move {
        sleep(length(&parameters)).await;
        journal.record("detached-done");
    });
}

async fn block(parameters: Parameters) {
    thread::sleep(length(&parameters));
}

async fn blocking(parameters: Parameters) {
    graceful::spawn_blocking(move || thread::sleep(length(&parameters)));
}

async fn events() -> impl IntoResponse {
    Sse::new(stream::iter(0_u64..).then(async |number| {
        sleep(Duration::from_millis(100)).await;
        Ok::<_, Infallible>(Event::default().data(number.to_string()))
    }))
}

async fn upgrade(request: WebSocketUpgrade) -> Response {
    request.on_upgrade(websocket(echo))
}

async fn echo(mut socket: WebSocket) {
    while let Some(Ok(message)) = socket.recv().await {
        let _ = socket.send(message).await;
    }
}
