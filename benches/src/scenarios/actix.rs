//! actix-web with its own graceful shutdown.

use std::convert::Infallible;
use std::sync::atomic::Ordering;
use std::thread;

use actix_web::http::StatusCode;
use actix_web::web::{Bytes, Query, to};
use actix_web::{App, HttpResponse, HttpServer, rt};
use futures_util::{StreamExt, stream};

use super::contract::{self, DRAIN, EVENT_EVERY, IS_STOPPING, Parameters, clean_up, length, work};

pub fn run() -> bool {
    let app = || {
        let readiness = async || match IS_STOPPING.load(Ordering::Relaxed) {
            true => ("stopping", StatusCode::SERVICE_UNAVAILABLE),
            false => ("ready", StatusCode::OK),
        };
        let event = async |()| {
            rt::time::sleep(EVENT_EVERY).await;
            Ok::<_, Infallible>(Bytes::from_static(b"data: tick\n\n"))
        };
        App::new()
            .route("/readyz", to(readiness))
            .route(
                "/work",
                to(async |query: Query<Parameters>| {
                    work(length(&query), "work-done").await;
                    "done\n"
                }),
            )
            .route(
                "/detach",
                to(async |query: Query<Parameters>| {
                    done(rt::spawn(work(length(&query), "detached-done")))
                }),
            )
            .route("/block", to(block))
            .route(
                "/blocking",
                to(async |query: Query<Parameters>| {
                    done(rt::task::spawn_blocking(move || {
                        thread::sleep(length(&query))
                    }))
                }),
            )
            .route(
                "/sse",
                to(move || async move {
                    HttpResponse::Ok()
                        .content_type("text/event-stream")
                        .streaming(stream::repeat(()).then(event))
                }),
            )
    };
    rt::System::new().block_on(async {
        let server = HttpServer::new(app)
            .shutdown_signal(contract::paused())
            .shutdown_timeout(DRAIN.as_secs());
        server
            .bind(contract::address())
            .unwrap()
            .run()
            .await
            .is_ok()
            & clean_up().await
    })
}

async fn block(query: Query<Parameters>) -> &'static str {
    thread::sleep(length(&query));
    "done\n"
}

fn done<T>(_: T) -> &'static str {
    "done\n"
}
