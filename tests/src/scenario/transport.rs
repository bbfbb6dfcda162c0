//! The ways of reaching a service.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::{fmt, fs, io};

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::Identity;

pub(super) const HOST: &str = Identity::HOST;

/// A version of HTTP, with or without TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// HTTP/1.1 in the clear.
    Http1,
    /// HTTP/2 in the clear, by prior knowledge.
    Http2,
    /// HTTP/1.1 over TLS.
    Http1Tls,
    /// HTTP/2 over TLS, chosen by ALPN.
    Http2Tls,
}

impl Transport {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Http1, Self::Http2, Self::Http1Tls, Self::Http2Tls];

    pub(super) fn is_http2(self) -> bool {
        matches!(self, Self::Http2 | Self::Http2Tls)
    }

    /// For TLS, makes a certificate in `directory`, and tells `service` of it.
    pub(super) fn secure(
        self,
        directory: &Path,
        service: &mut Command,
    ) -> Result<Option<TlsConnector>> {
        let protocol = match self {
            Self::Http1 | Self::Http2 => return Ok(None),
            Self::Http1Tls => "http/1.1",
            Self::Http2Tls => "h2",
        };
        let (identity, path) = (Identity::generate(), directory.join("identity.pem"));
        fs::write(&path, &identity.0)?;
        service.env("TLS_CERT", &path).env("TLS_KEY", &path);
        Ok(Some(identity.client(&[protocol]).into()))
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Http1 => "http1",
            Self::Http2 => "http2",
            Self::Http1Tls => "http1_tls",
            Self::Http2Tls => "http2_tls",
        })
    }
}

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Where a running service listens, and how to talk to it.
#[derive(Clone)]
pub(super) struct Endpoint {
    pub address: SocketAddr,
    pub transport: Transport,
    pub tls: Option<TlsConnector>,
}

impl Endpoint {
    /// Needs only the service's kernel, not the service.
    pub async fn dial(&self) -> io::Result<TcpStream> {
        let socket = TcpStream::connect(self.address).await?;
        socket.set_nodelay(true)?;
        Ok(socket)
    }

    /// Adds TLS, if the transport has it.
    pub async fn wrap(&self, socket: TcpStream) -> Result<Box<dyn Stream>> {
        Ok(match &self.tls {
            Some(tls) => Box::new(tls.connect(HOST.try_into()?, socket).await?),
            None => Box::new(socket),
        })
    }
}
