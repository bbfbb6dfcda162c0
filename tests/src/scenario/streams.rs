//! Scenarios about streams that never end by themselves.

use anyhow::{Result, anyhow, ensure};
use futures_util::{SinkExt, StreamExt};
use http_body_util::BodyExt;
use hyper::{Method, StatusCode};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::client::Client;
use super::service::Service;
use super::transport::HOST;
use super::{Outcome, Setup, Verdict};

/// An event stream ends properly, between two events, and the cleanup still runs.
pub async fn sse(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let mut client = Client::connect(&service.endpoint).await?;
    let response = client.request(Method::GET, "/sse").await.await;
    let mut body = response
        .map_err(|reply| anyhow!("/sse was {reply}"))?
        .into_body();
    service.stop().await?;
    let (mut bytes, mut is_whole) = (Vec::new(), true);
    while is_whole && let Some(frame) = body.frame().await {
        match frame {
            Ok(frame) => bytes.extend(frame.into_data().unwrap_or_default()),
            Err(_) => is_whole = false,
        }
    }
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let events = text.matches("data:").count();
    let ending = service.end().await?;
    Ok(ending
        .note(format!(
            "{events} events, then {}",
            if is_whole { "the end" } else { "a break" }
        ))
        .require(
            events > 0 && is_whole && text.ends_with("\n\n"),
            "an end between events",
        )
        .cleaned_up()
        .outcome())
}

/// An open WebSocket does not keep the cleanup from running. Its close code is only noted.
pub async fn websocket(setup: Setup<'_>) -> Result<Outcome> {
    let mut service = Service::start(setup).await?;
    let stream = service
        .endpoint
        .wrap(service.endpoint.dial().await?)
        .await?;
    let mut socket = match tokio_tungstenite::client_async(format!("ws://{HOST}/ws"), stream).await
    {
        Err(Error::Http(response)) if response.status() == StatusCode::NOT_FOUND => {
            return Ok(Outcome {
                verdict: Verdict::Skip,
                figure: "no /ws route".to_owned(),
            });
        }
        handshake => handshake?.0,
    };
    let greeting = Message::text("hello");
    socket.send(greeting.clone()).await?;
    ensure!(
        socket.next().await.transpose()? == Some(greeting),
        "/ws did not echo"
    );
    service.stop().await?;
    let mut farewell = "no close code".to_owned();
    while let Some(Ok(message)) = socket.next().await {
        if let Message::Close(Some(frame)) = message {
            farewell = format!("closed with {}", frame.code);
        }
    }
    Ok(service.end().await?.note(farewell).cleaned_up().outcome())
}
