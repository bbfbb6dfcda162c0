//! The ways of reaching a service.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{fmt, fs, io};

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto::ring};

pub(super) const HOST: &str = "localhost";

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
    #[allow(deprecated, reason = "rustls prefers aws-lc, which is slow to build")]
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
        let identity = rcgen::generate_simple_self_signed([HOST.to_owned()])?;
        for (variable, pem) in [
            ("TLS_CERT", identity.cert.pem()),
            ("TLS_KEY", identity.signing_key.serialize_pem()),
        ] {
            let path = directory.join(variable);
            fs::write(&path, pem)?;
            service.env(variable, path);
        }
        let mut roots = RootCertStore::empty();
        roots.add(identity.cert.der().clone())?;
        let mut config = ClientConfig::builder_with_provider(ring::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols = vec![protocol.into()];
        Ok(Some(Arc::new(config).into()))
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
