//! `axum::serve` under each shutdown library, as its documentation shows. Each returns whether it was clean.

use std::convert::Infallible;
use std::io;
use std::sync::atomic::Ordering;
use std::thread;

use axum::Router;
use axum::extract::ws::WebSocket;
use axum::extract::{Query, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::routing::any;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tokio_graceful_shutdown::{SubsystemBuilder, SubsystemHandle, Toplevel};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::contract::{
    self, DRAIN, EVENT_EVERY, IS_STOPPING, PAUSE, Parameters, clean_up, length, work,
};

type Task = BoxFuture<'static, ()>;

async fn serve(
    spawn: impl Fn(Task) + Clone + Send + Sync + 'static,
    draining: impl Future<Output = ()> + Send + 'static,
) -> io::Result<()> {
    let readiness = async || {
        if IS_STOPPING.load(Ordering::Relaxed) {
            StatusCode::SERVICE_UNAVAILABLE
        } else {
            StatusCode::OK
        }
    };
    let detach = async move |Query(query): Query<Parameters>| {
        spawn(Box::pin(work(length(&query), "detached-done")))
    };
    let blocking = async |Query(query): Query<Parameters>| {
        drop(tokio::task::spawn_blocking(move || {
            thread::sleep(length(&query))
        }))
    };
    let event = async |()| {
        sleep(EVENT_EVERY).await;
        Ok::<_, Infallible>(Event::default().data("tick"))
    };
    let echo = async |socket: WebSocket| {
        let (sink, messages) = socket.split();
        let _ = messages.forward(sink).await;
    };
    let app = Router::new()
        .route("/readyz", any(readiness))
        .route(
            "/work",
            any(async |Query(query): Query<Parameters>| work(length(&query), "work-done").await),
        )
        .route("/detach", any(detach))
        .route(
            "/block",
            any(async |Query(query): Query<Parameters>| thread::sleep(length(&query))),
        )
        .route("/blocking", any(blocking))
        .route(
            "/sse",
            any(async move || Sse::new(stream::repeat(()).then(event))),
        )
        .route(
            "/ws",
            any(async move |request: WebSocketUpgrade| request.on_upgrade(echo)),
        );
    axum::serve(TcpListener::bind(contract::address()).await?, app)
        .with_graceful_shutdown(draining)
        .await
}

#[tokio::main]
pub async fn with_tokio_util() -> bool {
    let (paused, token, tracker) = (
        contract::paused(),
        CancellationToken::new(),
        TaskTracker::new(),
    );
    let spawner = tracker.clone();
    tracker.spawn(serve(
        move |task| drop(spawner.spawn(task)),
        token.clone().cancelled_owned(),
    ));
    paused.await;
    token.cancel();
    tracker.close();
    timeout(DRAIN, tracker.wait()).await.is_ok() & clean_up().await
}

#[tokio::main]
pub async fn with_tokio_graceful() -> bool {
    let builder = tokio_graceful::Shutdown::builder()
        .with_delay(PAUSE)
        .with_signal(contract::signalled());
    let shutdown = builder.with_overwrite_fn(tokio::signal::ctrl_c).build();
    let (spawner, draining) = (
        shutdown.guard_weak(),
        shutdown.guard_weak().into_cancelled(),
    );
    shutdown.spawn_task(serve(
        move |task| drop(spawner.clone().upgrade().into_spawn_task(task)),
        draining,
    ));
    shutdown.shutdown_with_limit(DRAIN).await.is_ok() & clean_up().await
}

#[tokio::main]
pub async fn with_tokio_graceful_shutdown() -> bool {
    let paused = contract::paused();
    let web = async |subsystem: &mut SubsystemHandle| {
        // A handler has no handle, so it asks this subsystem to start its task.
        let (sender, mut tasks) = tokio::sync::mpsc::unbounded_channel::<Task>();
        let draining = subsystem.create_cancellation_token().cancelled_owned();
        let starting = async {
            while let Some(task) = tasks.recv().await {
                subsystem.start(SubsystemBuilder::new(
                    "detached",
                    async |_: &mut SubsystemHandle| {
                        task.await;
                        io::Result::Ok(())
                    },
                ));
            }
        };
        tokio::join!(
            serve(move |task| drop(sender.send(task)), draining),
            starting
        )
        .0
    };
    let toplevel = Toplevel::new(async move |top: &mut SubsystemHandle| {
        top.start(SubsystemBuilder::new("web", web));
        paused.await;
        top.request_shutdown();
    });
    toplevel.handle_shutdown_requests(DRAIN).await.is_ok() & clean_up().await
}
