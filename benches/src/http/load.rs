//! Clients. Each makes a fixed number of requests on loopback, checks the answers, and returns that number.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use bytes::Bytes;
use futures_util::future::join_all;
use futures_util::{SinkExt, StreamExt};
use graceful_tests::Identity;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio_rustls::rustls::{ClientConnection, StreamOwned};

use super::{app, tls};

/// A `GET` and the length of its answer's body.
#[derive(Clone, Copy)]
pub struct Get(&'static [u8], usize);

pub const SMALL: Get = Get(
    b"GET /route17/42 HTTP/1.1\r\nhost: localhost\r\nuser-agent: bench\r\naccept: */*\r\n\r\n",
    app::SMALL.len(),
);
pub const PLAIN: Get = Get(
    b"GET / HTTP/1.1\r\nhost: localhost\r\nuser-agent: bench\r\naccept: */*\r\n\r\n",
    app::SMALL.len(),
);
pub const LARGE: Get = Get(
    b"GET /large HTTP/1.1\r\nhost: localhost\r\nuser-agent: bench\r\naccept: */*\r\n\r\n",
    app::LARGE.len(),
);

pub fn plain(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

pub fn secure(address: SocketAddr) -> impl Read + Write {
    StreamOwned::new(
        ClientConnection::new(
            tls::IDENTITY.client(&[]),
            Identity::HOST.try_into().unwrap(),
        )
        .unwrap(),
        plain(address),
    )
}

/// Sends `get` on every connection and then reads every answer, `rounds` times. It is raw, so that
/// the client takes little of the machine.
pub fn in_step(
    connections: &mut [impl Read + Write],
    Get(request, length): Get,
    rounds: usize,
) -> usize {
    let mut buffer = vec![0; length + 1024];
    for _ in 0..rounds {
        connections
            .iter_mut()
            .for_each(|connection| connection.write_all(request).unwrap());
        for connection in &mut *connections {
            let first = connection.read(&mut buffer).unwrap();
            assert!(buffer.starts_with(b"HTTP/1.1 200"));
            let head = buffer[..first]
                .windows(4)
                .position(|end| end == b"\r\n\r\n")
                .unwrap()
                + 4;
            connection
                .read_exact(&mut buffer[first..head + length])
                .unwrap();
        }
    }
    rounds * connections.len()
}

/// Connections that have each had one answer.
pub fn used<S: Read + Write>(count: usize, connect: impl Fn() -> S) -> Vec<S> {
    let mut all = Vec::new();
    while all.len() < count {
        // A few at a time, to stay inside the listener's queue.
        let mut some: Vec<_> = (0..16.min(count - all.len())).map(|_| connect()).collect();
        in_step(&mut some, SMALL, 1);
        all.extend(some);
    }
    all
}

async fn connect(address: SocketAddr) -> tokio::net::TcpStream {
    let stream = plain(address);
    stream.set_nonblocking(true).unwrap();
    tokio::net::TcpStream::from_std(stream).unwrap()
}

/// Four connections with eight streams each.
#[tokio::main(flavor = "current_thread")]
pub async fn multiplexed(address: SocketAddr, is_grpc: bool) -> usize {
    const EACH: usize = 40;
    const MESSAGE: &[u8] = b"\0\0\0\0\x07\x0a\x05hello";
    let mut senders = Vec::new();
    for _ in 0..4 {
        let (sender, driver) =
            http2::handshake(TokioExecutor::new(), TokioIo::new(connect(address).await))
                .await
                .unwrap();
        tokio::spawn(driver);
        senders.extend(std::iter::repeat_n(sender, 8));
    }
    let stream = async |mut sender: http2::SendRequest<Full<Bytes>>| {
        for _ in 0..EACH {
            let (request, body, expected) = match is_grpc {
                true => {
                    let request = Request::post("http://localhost/bench.Echo/Say");
                    (
                        request
                            .header("content-type", "application/grpc")
                            .header("te", "trailers"),
                        MESSAGE,
                        MESSAGE,
                    )
                }
                false => (
                    Request::get("http://localhost/route17/42"),
                    &[][..],
                    app::SMALL.as_bytes(),
                ),
            };
            let response = sender
                .send_request(request.body(body.into()).unwrap())
                .await
                .unwrap();
            assert_eq!(response.collect().await.unwrap().to_bytes(), expected);
        }
    };
    join_all(senders.into_iter().map(stream)).await.len() * EACH
}

#[tokio::main(flavor = "current_thread")]
pub async fn events(address: SocketAddr, path: &str) -> usize {
    let stream = async |_| {
        let (mut sender, driver) = http1::handshake(TokioIo::new(connect(address).await))
            .await
            .unwrap();
        tokio::spawn(driver);
        let response = sender
            .send_request(Request::get(path).body(String::new()).unwrap())
            .await
            .unwrap();
        let text = response.collect().await.unwrap().to_bytes();
        assert_eq!(
            text.len(),
            app::EVENTS * format!("data: {}\n\n", app::SMALL).len()
        );
    };
    join_all((0..16).map(stream)).await.len() * app::EVENTS
}

#[tokio::main(flavor = "current_thread")]
pub async fn echoes(address: SocketAddr) -> usize {
    const EACH: usize = 80;
    let session = async |_| {
        let (mut socket, _) =
            tokio_tungstenite::client_async("ws://localhost/ws", connect(address).await)
                .await
                .unwrap();
        for _ in 0..EACH {
            socket.send(app::SMALL.into()).await.unwrap();
            assert_eq!(
                socket.next().await.unwrap().unwrap().len(),
                app::SMALL.len()
            );
        }
    };
    join_all((0..16).map(session)).await.len() * EACH
}
