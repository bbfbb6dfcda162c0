//! A client of one connection, which never retries and so hides no loss.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper::{Method, Request, Response, header};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;

use super::transport::{Endpoint, HOST};
use super::valve::Valve;

/// A request that is answered at once, and records nothing.
pub(super) const QUICK: &str = "/work?ms=0";

/// What became of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reply {
    /// A whole response. `is_last` if it said `Connection: close`.
    Whole { status: u16, is_last: bool },
    /// The connection had ended, or HTTP/2 vouched that the request was not handled.
    Declined,
    /// The connection or stream broke, so the client cannot know whether it was handled.
    Broken,
}

impl Reply {
    pub fn is(self, expected: u16) -> bool {
        matches!(self, Self::Whole { status, .. } if status == expected)
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole { status, .. } => write!(f, "answered {status}"),
            Self::Declined => f.write_str("turned away"),
            Self::Broken => f.write_str("broken off"),
        }
    }
}

enum Sender {
    Http1(http1::SendRequest<String>),
    Http2(http2::SendRequest<String>),
}

pub(super) struct Client {
    sender: Sender,
    origin: String,
    pub valve: Arc<Valve>,
}

impl Client {
    pub async fn connect(endpoint: &Endpoint) -> Result<Self> {
        Self::over(endpoint.dial().await?, endpoint).await
    }

    /// A connection that has carried a request, and so has surely been accepted.
    pub async fn used(endpoint: &Endpoint, target: &str) -> Result<Self> {
        let mut client = Self::connect(endpoint).await?;
        let reply = client.send(Method::GET, target).await.await;
        ensure!(reply.is(200), "before the signal, {target} was {reply}");
        Ok(client)
    }

    pub async fn over(socket: TcpStream, endpoint: &Endpoint) -> Result<Self> {
        let (valve, stream) = Valve::fit(endpoint.wrap(socket).await?);
        let stream = TokioIo::new(stream);
        let (sender, origin) = if endpoint.transport.is_http2() {
            let (sender, connection) = http2::handshake(TokioExecutor::new(), stream).await?;
            tokio::spawn(connection);
            let scheme = endpoint.tls.as_ref().map_or("http", |_| "https");
            (Sender::Http2(sender), format!("{scheme}://{HOST}"))
        } else {
            let (sender, connection) = http1::handshake(stream).await?;
            tokio::spawn(connection);
            (Sender::Http1(sender), String::new())
        };
        Ok(Self {
            sender,
            origin,
            valve,
        })
    }

    /// Sends a request, which goes out whether or not the future of its response is polled.
    /// Dropping that future abandons the request.
    pub async fn request(
        &mut self,
        method: Method,
        target: &str,
    ) -> BoxFuture<'static, Result<Response<Incoming>, Reply>> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{target}", self.origin));
        if matches!(self.sender, Sender::Http1(_)) {
            request = request.header(header::HOST, HOST);
        }
        let request = request.body(String::new()).expect("our targets are valid");
        let sending = match &mut self.sender {
            Sender::Http1(sender) => {
                // If this fails, so does the sending.
                let _ = sender.ready().await;
                sender.try_send_request(request).boxed()
            }
            Sender::Http2(sender) => sender.try_send_request(request).boxed(),
        };
        Box::pin(async {
            sending.await.map_err(|mut failure| {
                if failure.take_message().is_some() || is_declined(&failure.into_error()) {
                    Reply::Declined
                } else {
                    Reply::Broken
                }
            })
        })
    }

    /// As [`Self::request`], but the future reads the body too.
    pub async fn send(&mut self, method: Method, target: &str) -> BoxFuture<'static, Reply> {
        let response = self.request(method, target).await;
        Box::pin(async {
            let (head, body) = match response.await {
                Ok(response) => response.into_parts(),
                Err(reply) => return reply,
            };
            let connection = head.headers.get(header::CONNECTION);
            body.collect()
                .await
                .map_or(Reply::Broken, |_| Reply::Whole {
                    status: head.status.as_u16(),
                    is_last: connection
                        .is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"close")),
                })
        })
    }
}

fn is_declined(error: &hyper::Error) -> bool {
    let cause = error
        .source()
        .and_then(|cause| cause.downcast_ref::<h2::Error>());
    cause.is_some_and(|cause| {
        cause.is_remote()
            && (cause.is_go_away() || cause.reason() == Some(h2::Reason::REFUSED_STREAM))
    })
}

/// One `GET` on `socket`.
pub(super) async fn ask(socket: TcpStream, endpoint: Endpoint, target: &str) -> Reply {
    match Client::over(socket, &endpoint).await {
        Ok(mut client) => client.send(Method::GET, target).await.await,
        Err(_) => Reply::Broken,
    }
}

/// One `GET` on a connection of its own.
pub(super) async fn fetch(endpoint: &Endpoint, target: &str) -> Reply {
    match endpoint.dial().await {
        Ok(socket) => ask(socket, endpoint.clone(), target).await,
        Err(_) => Reply::Declined,
    }
}
