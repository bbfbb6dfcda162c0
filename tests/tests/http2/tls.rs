//! HTTP/2 agreed by ALPN.

use std::sync::Arc;

use graceful::testing::shutdown;
use graceful_tests::CEILING;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, ServerConfig, crypto};

use crate::fixture::*;
use crate::frames::{MOST, PREFACE, Peer};

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn a_preface_that_follows_the_signal_is_served_and_sent_away() {
    #[allow(deprecated, reason = "ring builds with a C compiler alone")]
    let ring = Arc::new(crypto::ring::default_provider());
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let (certificate, key) = (identity.cert.der(), identity.signing_key.serialize_der());
    let config = ServerConfig::builder_with_provider(ring.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.clone()], key.try_into().unwrap());
    let address = start(
        server(app(&Gate::default()))
            .tls(config.unwrap())
            .linger(CEILING),
    );
    let mut roots = RootCertStore::empty();
    roots.add(certificate.clone()).unwrap();
    let mut config = ClientConfig::builder_with_provider(ring)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let socket = TcpStream::connect(address).await.unwrap();
    socket.set_nodelay(true).unwrap();
    let handshake =
        TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), socket);
    let mut peer = Peer::over(handshake.await.unwrap());
    elapse(A_WHILE).await;

    let report = shutdown();
    elapse(A_WHILE).await;
    peer.greet(PREFACE).await;
    peer.get(1, "/").await;
    assert_eq!(peer.body(1).await, b"quick");
    assert_eq!(peer.goaway().await, MOST);
    assert_eq!(peer.part().await, 1);
    assert_clean(report).await;
}
