//! The one application that every server is given.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::task::{Context, Poll};

use axum::Router;
use axum::extract::{Request, WebSocketUpgrade};
use axum::response::sse::{Event, Sse};
use axum::routing::get;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use tonic::server::{Grpc, NamedService};
use tower::Service;

pub const ROUTES: usize = 30;
pub const SMALL: &str = "Hello, world!";
pub const LARGE: &[u8] = &[b'x'; 256 * 1024];
pub const EVENTS: usize = 1_000;

/// Written once for both kinds of socket, which share no trait.
macro_rules! echo {
    ($socket:ty) => {
        async |mut socket: $socket| {
            while let Some(Ok(message)) = socket.recv().await {
                let _ = socket.send(message).await;
            }
        }
    };
}

pub fn router(is_graceful: bool) -> Router {
    let upgrade = async move |request: WebSocketUpgrade| match is_graceful {
        true => request.on_upgrade(graceful::http::websocket(echo!(graceful::http::WebSocket))),
        false => request.on_upgrade(echo!(axum::extract::ws::WebSocket)),
    };
    let events =
        || stream::iter(0..EVENTS).map(|_| Ok::<_, Infallible>(Event::default().data(SMALL)));
    let apart = async |event| {
        tokio::task::yield_now().await;
        event
    };
    let special = Router::new()
        .route("/", get(async || SMALL))
        .route("/large", get(async || Bytes::from_static(LARGE)))
        .route("/burst", get(async move || Sse::new(events())))
        .route("/apart", get(async move || Sse::new(events().then(apart))))
        .route("/ws", get(upgrade));
    (5..ROUTES).fold(special, |router, number| {
        router.route(&format!("/route{number}/{{id}}"), get(async || SMALL))
    })
}

/// A gRPC service whose every method takes a string and returns it.
#[derive(Clone)]
pub struct Echo;

impl NamedService for Echo {
    const NAME: &str = "bench.Echo";
}

impl Service<Request<tonic::body::Body>> for Echo {
    type Response = axum::response::Response<tonic::body::Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<tonic::body::Body>) -> Self::Future {
        fn echo(request: tonic::Request<String>) -> Ready<tonic::Result<tonic::Response<String>>> {
            ready(Ok(tonic::Response::new(request.into_inner())))
        }
        Box::pin(async {
            Ok(Grpc::new(tonic_prost::ProstCodec::default())
                .unary(tower::service_fn(echo), request)
                .await)
        })
    }
}
