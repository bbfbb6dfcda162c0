//! Counts the requests that reach a handler, over HTTP and gRPC, and prints the count as it ends.
//!
//! Its argument is how many of the first requests never finish.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::IntoResponse;
use axum::routing::{any, post};
use graceful::{Budget, Builder};
use tokio::net::TcpListener;
use tonic_prost::ProstCodec;

const UNDER_LOAD: usize = 30;

struct Counter {
    executed: AtomicUsize,
    stuck: usize,
}

async fn work(State(counter): State<Arc<Counter>>) -> String {
    let earlier = counter.executed.fetch_add(1, Ordering::Relaxed);
    if earlier == UNDER_LOAD {
        println!("under load");
    }
    if earlier < counter.stuck {
        std::future::pending::<()>().await;
    }
    // Of several lengths, so that the signal finds requests at every point in their lives.
    tokio::time::sleep(Duration::from_millis(earlier as u64 % 5 * 5)).await;
    "done\n".to_owned()
}

async fn work_by_grpc(counter: State<Arc<Counter>>, request: Request) -> impl IntoResponse {
    let method = tower::service_fn(move |_: tonic::Request<String>| {
        let counter = counter.clone();
        async move { Ok(tonic::Response::new(work(counter).await)) }
    });
    let mut grpc = tonic::server::Grpc::new(ProstCodec::<String, String>::default());
    grpc.unary(method, request).await
}

#[graceful::on_shutdown(phase = "flush")]
async fn print_count(counter: &Counter) {
    println!("executed {}", counter.executed.load(Ordering::Relaxed));
}

fn main() -> ExitCode {
    let stuck = std::env::args().nth(1).expect("a count");
    let stuck = stuck.parse().expect("a count");
    // With requests stuck, all of the drain is used.
    let drain = Duration::from_secs(if stuck > 0 { 2 } else { 20 });
    let budget = Budget::new(drain, Duration::from_secs(30)).pause(Duration::from_millis(200));
    Builder::new(budget).run(move || run(stuck))
}

async fn run(stuck: usize) -> anyhow::Result<()> {
    let counter = graceful::provide(Counter {
        executed: AtomicUsize::new(0),
        stuck,
    });
    let app = Router::new()
        .route("/work", any(work))
        .route("/test.Counter/Work", post(work_by_grpc))
        .with_state(counter);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("listening on {}", listener.local_addr()?);
    Ok(graceful::http::serve(listener, app).await?)
}
