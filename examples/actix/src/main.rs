//! actix-web under `#[graceful::main]`. It drains its own connections, and the hooks run after that.
//!
//! Run it with `cargo run -p graceful-example-actix`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, io, time::Duration};

use actix_web::{App, HttpResponse, HttpServer, web};
use tokio::time::sleep;

#[derive(Default)]
struct Answered(AtomicU64);

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() -> io::Result<()> {
    tracing_subscriber::fmt().init();

    let answered = web::Data::from(graceful::provide(Answered::default()));
    let app = move || {
        App::new()
            .app_data(answered.clone())
            .route("/slow", web::get().to(slow))
            .route("/readyz", web::get().to(readiness))
    };
    let server = HttpServer::new(app)
        // This replaces actix's own signal handling, which would skip the pause.
        .shutdown_signal(graceful::draining())
        // Only actix can stop its handlers, so it must give up before `drain` runs out.
        .shutdown_timeout(23)
        .bind(env::var("ADDRESS").unwrap_or("127.0.0.1:8080".into()))?;

    graceful::ready();
    println!("listening on {}", server.addrs()[0]);
    server.run().await
}

async fn slow(answered: web::Data<Answered>) -> &'static str {
    println!("working on a slow request");
    sleep(Duration::from_secs(3)).await;
    // This outlives the request, and actix's workers too.
    graceful::spawn(async move {
        sleep(Duration::from_secs(2)).await;
        answered.0.fetch_add(1, Ordering::Relaxed);
    });
    "done\n"
}

async fn readiness() -> HttpResponse {
    if graceful::is_ready() {
        HttpResponse::Ok().finish()
    } else {
        HttpResponse::ServiceUnavailable().finish()
    }
}

#[graceful::on_shutdown(phase = "flush")]
fn print_total(answered: &Answered) {
    println!("requests answered: {}", answered.0.load(Ordering::Relaxed));
}
