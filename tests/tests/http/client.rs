//! A client that shows what is on the wire.

use std::io;
use std::net::SocketAddr;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::fixture::soon;

/// What ends a chunked body that is whole.
pub const LAST_CHUNK: &str = "0\r\n\r\n";

pub struct Client<S = TcpStream> {
    stream: S,
    unread: Vec<u8>,
}

impl Client {
    pub async fn connect(address: SocketAddr) -> Self {
        Self::over(TcpStream::connect(address).await.unwrap())
    }

    /// Connects and sends a request such as `GET /`.
    pub async fn asking(address: SocketAddr, request: &str) -> Self {
        let mut client = Self::connect(address).await;
        client.ask(request).await;
        client
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> Client<S> {
    pub fn over(stream: S) -> Self {
        Self {
            stream,
            unread: Vec::new(),
        }
    }

    pub async fn send(&mut self, text: &str) -> io::Result<()> {
        self.stream.write_all(text.as_bytes()).await?;
        self.stream.flush().await
    }

    pub async fn ask(&mut self, request: &str) {
        self.send(&format!("{request} HTTP/1.1\r\nhost: test\r\n\r\n"))
            .await
            .unwrap();
    }

    /// Reads up to and including `text`.
    pub async fn until(&mut self, text: &str) -> String {
        loop {
            let seen = String::from_utf8_lossy(&self.unread).into_owned();
            if let Some(start) = seen.find(text) {
                self.unread.drain(..start + text.len());
                return seen[..start + text.len()].to_owned();
            }
            let read = soon(self.stream.read_buf(&mut self.unread)).await;
            assert!(
                matches!(read, Ok(1..)),
                "{read:?} before {text:?}, after {seen:?}"
            );
        }
    }

    /// Reads until the server closes. A reset is an error.
    pub async fn rest(mut self) -> io::Result<String> {
        soon(self.stream.read_to_end(&mut self.unread)).await?;
        Ok(String::from_utf8(self.unread).unwrap())
    }

    /// Asks for the route of [`hello`](crate::fixture::hello), and returns the response.
    pub async fn greet(&mut self) -> String {
        self.ask("GET /").await;
        self.until("hello").await
    }
}

/// The whole response to a `GET` on a connection of its own.
pub async fn fetch(address: SocketAddr, path: &str) -> String {
    let mut client = Client::connect(address).await;
    let request = format!("GET {path} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n");
    client.send(&request).await.unwrap();
    client.rest().await.unwrap()
}

pub async fn assert_refused(address: SocketAddr) {
    let error = TcpStream::connect(address).await.unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::ConnectionRefused);
}
