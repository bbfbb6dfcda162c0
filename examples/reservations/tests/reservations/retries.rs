//! Idempotency keys, and the client that relies on them.

use std::sync::{Arc, atomic::AtomicU32, atomic::Ordering};

use axum::{http::StatusCode, middleware::map_response, response::Response};
use reservations::{Client, ClientError};
use tokio::net::TcpListener;

use crate::fixture::{Service, shut_down};

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn a_repeat_gets_the_first_answer_though_the_reservation_has_changed() {
    let service = Service::start().await;
    let first = service.reserve("a", 7).await;
    assert_eq!(service.pay("b", 1).await.0, 200);
    assert_eq!(service.reserve("a", 7).await, first);
    shut_down().await;
}

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn concurrent_repeats_apply_once() {
    let service = Service::start().await;
    let (one, other) = tokio::join!(service.reserve("a", 7), service.reserve("a", 7));
    assert_eq!(one.0, 201);
    assert_eq!(one, other);
    service.assert_reserved_once().await;
}

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn a_key_is_refused_for_any_other_request() {
    let service = Service::start().await;
    service.reserve("a", 7).await;
    for (status, text) in [service.reserve("a", 8).await, service.pay("a", 1).await] {
        assert!(
            status == 422 && text.contains("different request"),
            "{text}"
        );
    }
    service.assert_reserved_once().await;
}

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn the_client_retries_a_broken_connection_and_a_503_but_not_a_refusal() {
    let service = Service::start().await;
    let answers = Arc::new(AtomicU32::new(0));
    let counter = answers.clone();
    // The first write commits, but its answer is lost.
    let app = service
        .app
        .clone()
        .layer(map_response(move |mut response: Response| {
            if counter.fetch_add(1, Ordering::Relaxed) == 0 {
                *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
            }
            async { response }
        }));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = Client::new(listener.local_addr().unwrap()).unwrap();
    graceful::spawn(async move {
        drop(listener.accept().await);
        graceful::http::serve(listener, app).await.unwrap();
    });

    assert_eq!(client.reserve(7, "me").await.unwrap().id, 1);
    let refused = client.reserve(7, "another").await;
    assert!(
        matches!(refused, Err(ClientError::Status(StatusCode::CONFLICT, _))),
        "{refused:?}"
    );
    assert_eq!(answers.load(Ordering::Relaxed), 3);
    service.assert_reserved_once().await;
}
