//! The service that `graceful_tests::scenario` describes, on `graceful::http::serve`.

mod cleanup;
mod journal;
mod routes;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Duration;
use std::{env, io};

use anyhow::Context;
use graceful::{Budget, Builder};
use tokio::net::TcpListener;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto::ring};

use journal::Journal;

fn main() -> anyhow::Result<ExitCode> {
    let scale: u32 = setting("TIME_SCALE")?.unwrap_or(1);
    let scaled = |ms| Duration::from_millis(ms) * scale;
    let budget = Budget::new(scaled(2000), scaled(4000))
        .pause(scaled(500))
        .cleanup(scaled(1000))
        .margin(scaled(500));
    Ok(Builder::new(budget).run(|| serve(scaled(500))))
}

async fn serve(linger: Duration) -> anyhow::Result<()> {
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    let events: String = setting("EVENTS")?.context("EVENTS is not set")?;
    let journal = graceful::provide(Journal::open(&events)?);
    graceful::provide(cleanup::Flush::from_environment()?);

    let port = setting("PORT")?.context("PORT is not set")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let mut server = graceful::http::serve(listener, routes::all(journal)).linger(linger);
    if let Some(tls) = tls()? {
        server = server.tls(tls);
    }
    Ok(server.await?)
}

#[allow(deprecated, reason = "rustls prefers aws-lc, which is slow to build")]
fn tls() -> anyhow::Result<Option<ServerConfig>> {
    let Some(certificate) = env::var_os("TLS_CERT") else {
        return Ok(None);
    };
    let key = env::var_os("TLS_KEY").context("TLS_CERT is set, but TLS_KEY is not")?;
    let chain = CertificateDer::pem_file_iter(certificate).context("TLS_CERT")?;
    let config = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(
            chain.collect::<Result<_, _>>().context("TLS_CERT")?,
            PrivateKeyDer::from_pem_file(key).context("TLS_KEY")?,
        )?;
    Ok(Some(config))
}

fn setting<T>(name: &'static str) -> anyhow::Result<Option<T>>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let text = env::var(name).ok();
    text.map(|text| text.parse().context(name)).transpose()
}
