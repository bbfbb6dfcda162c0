//! A throwaway identity, which the suite hands to its servers through the environment.

#![allow(deprecated, reason = "rustls prefers aws-lc, which is slow to build")]

use std::env;
use std::sync::{Arc, LazyLock};

use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig};

pub const HOST: &str = "localhost";
pub const VARIABLE: &str = "TLS_IDENTITY";

/// A certificate and its key, as PEM.
pub static IDENTITY: LazyLock<String> = LazyLock::new(|| {
    env::var(VARIABLE).unwrap_or_else(|_| {
        let identity = rcgen::generate_simple_self_signed([HOST.to_owned()]).unwrap();
        identity.cert.pem() + &identity.signing_key.serialize_pem()
    })
});

fn certificate() -> CertificateDer<'static> {
    CertificateDer::from_pem_slice(IDENTITY.as_bytes()).unwrap()
}

pub fn server() -> Arc<ServerConfig> {
    let key = PrivateKeyDer::from_pem_slice(IDENTITY.as_bytes()).unwrap();
    let builder = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap();
    builder
        .with_no_client_auth()
        .with_single_cert(vec![certificate()], key)
        .unwrap()
        .into()
}

pub fn client() -> Arc<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add(certificate()).unwrap();
    let builder = ClientConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap();
    builder
        .with_root_certificates(roots)
        .with_no_client_auth()
        .into()
}
