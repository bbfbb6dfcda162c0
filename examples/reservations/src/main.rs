//! Runs the service until it is told to stop.

use anyhow::Context;
use reservations::Settings;
use tokio::net::TcpListener;

#[graceful::main(drain = "20s", manifest = "deploy/kubernetes.yaml")]
async fn main() -> anyhow::Result<()> {
    tracing_subscriber::fmt().init();

    let settings = Settings::from_env()?;
    let listener = TcpListener::bind(&settings.address)
        .await
        .with_context(|| format!("cannot listen on {}", settings.address))?;
    let app = reservations::start(&settings).await?;

    let address = listener.local_addr()?;
    println!(
        r#"listening on {address}
try these in other terminals, then press Ctrl-C here:
  curl -N {address}/events
  curl {address}/reservations -H 'Idempotency-Key: a' -H 'Content-Type: application/json' -d '{{"seat":7,"name":"me"}}'
  curl {address}/reservations/1/payment -H 'Idempotency-Key: b' -X POST
  curl {address}/reservations/1"#
    );
    graceful::http::serve(listener, app).await?;
    Ok(())
}
