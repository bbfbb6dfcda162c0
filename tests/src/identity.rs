//! A throwaway certificate, and the TLS settings of both ends.

use std::sync::Arc;

use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig};

/// A self-signed certificate and its key, as one PEM text that another process can be given.
pub struct Identity(pub String);

impl Identity {
    /// The name that the certificate is for.
    pub const HOST: &str = "localhost";

    /// Makes a new one.
    pub fn generate() -> Self {
        let made = rcgen::generate_simple_self_signed([Self::HOST.to_owned()]).unwrap();
        Self(made.cert.pem() + &made.signing_key.serialize_pem())
    }

    /// A server that presents it, and offers the protocols in `alpn`.
    pub fn server(&self, alpn: &[&str]) -> Arc<ServerConfig> {
        let key = PrivateKeyDer::from_pem_slice(self.0.as_bytes()).unwrap();
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate()], key)
            .unwrap();
        config.alpn_protocols = protocols(alpn);
        config.into()
    }

    /// A client that trusts it, and asks for the protocols in `alpn`.
    pub fn client(&self, alpn: &[&str]) -> Arc<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate()).unwrap();
        let mut config = ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols = protocols(alpn);
        config.into()
    }

    fn certificate(&self) -> CertificateDer<'static> {
        CertificateDer::from_pem_slice(self.0.as_bytes()).unwrap()
    }
}

#[allow(deprecated, reason = "rustls prefers aws-lc, which is slow to build")]
fn provider() -> Arc<CryptoProvider> {
    ring::default_provider().into()
}

fn protocols(names: &[&str]) -> Vec<Vec<u8>> {
    names.iter().map(|name| name.as_bytes().to_vec()).collect()
}
