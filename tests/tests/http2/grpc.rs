//! RPCs from tonic's client to tonic's `Routes`. A `String` is a protobuf message, so nothing is generated.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::task::{Context, Poll};

use futures_util::stream::{self, StreamExt};
use graceful::testing::shutdown;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::server::{Grpc, NamedService};
use tonic::service::Routes;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Response, Status, Streaming};
use tonic_prost::ProstCodec;
use tower::service_fn;

use crate::fixture::*;

#[derive(Clone)]
struct Shop(Gate);

impl NamedService for Shop {
    const NAME: &str = "test.Shop";
}

impl Service<http::Request<Body>> for Shop {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let gate = self.0.clone();
        let slow = service_fn(move |request: Request<String>| {
            let gate = gate.clone();
            async move {
                gate.pass().await;
                Ok(Response::new(request.into_inner()))
            }
        });
        let who = service_fn(|request: Request<String>| async move {
            Ok(Response::new(request.remote_addr().unwrap().to_string()))
        });
        let echo = service_fn(|request: Request<Streaming<String>>| async move {
            Ok(Response::new(request.into_inner()))
        });
        Box::pin(async move {
            let mut grpc = Grpc::new(ProstCodec::<String, String>::default());
            Ok(match request.uri().path() {
                "/test.Shop/Slow" => grpc.unary(slow, request).await,
                "/test.Shop/Who" => grpc.unary(who, request).await,
                _ => grpc.streaming(echo, request).await,
            })
        })
    }
}

fn shop(gate: &Gate) -> SocketAddr {
    launch(server(Routes::new(Shop(gate.clone()))))
}

pub async fn channel(address: SocketAddr) -> Channel {
    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    endpoint.connect().await.unwrap()
}

pub async fn unary(channel: Channel, path: &'static str, text: String) -> Result<String, Status> {
    let mut client = tonic::client::Grpc::new(channel);
    let ready = client.ready().await;
    ready.map_err(|error| Status::from_error(error.into()))?;
    let call = client.unary(
        Request::new(text),
        path.parse().unwrap(),
        ProstCodec::default(),
    );
    Ok(call.await?.into_inner())
}

/// Opens a stream in both directions, which sends "first", and "last" once `gate` opens.
async fn converse(channel: Channel, gate: Gate) -> Streaming<String> {
    let last = stream::once(async move {
        gate.pass().await;
        "last".to_owned()
    });
    let request = Request::new(stream::iter(["first".to_owned()]).chain(last));
    let mut client = tonic::client::Grpc::new(channel);
    client.ready().await.unwrap();
    let path = "/test.Shop/Echo".parse().unwrap();
    let call = client.streaming(request, path, ProstCodec::<String, String>::default());
    let mut replies = call.await.unwrap().into_inner();
    assert_eq!(replies.message().await.unwrap().unwrap(), "first");
    replies
}

/// A slow unary call and a stream, both under way on one connection.
async fn calls(
    gate: &Gate,
) -> (
    impl Future<Output = Result<String, Status>> + use<>,
    Streaming<String>,
) {
    let channel = channel(shop(gate)).await;
    let call = tokio::spawn(unary(channel.clone(), "/test.Shop/Slow", "order".into()));
    let replies = converse(channel, gate.clone()).await;
    gate.until_waiting(2).await;
    (async { call.await.unwrap() }, replies)
}

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn unary_and_streaming_calls_finish_in_the_drain() {
    let gate = Gate::default();
    let (call, mut replies) = calls(&gate).await;
    let report = shutdown();
    elapse(A_WHILE).await;
    gate.open();
    assert_eq!(call.await.unwrap(), "order");
    assert_eq!(replies.message().await.unwrap().unwrap(), "last");
    assert_eq!(replies.message().await.unwrap(), None);
    assert_clean(report).await;
}

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn calls_fail_at_the_cut_and_are_named_by_service() {
    let (call, mut replies) = calls(&Gate::default()).await;
    let report = shutdown();
    elapse(STAGE).await;
    let expected = ["2 x request POST /test.Shop/{*rest}"];
    assert_eq!(lines(&report.await.cut), expected);
    call.await.unwrap_err();
    replies.message().await.unwrap_err();
}

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn a_handler_sees_its_peers_address() {
    let address = shop(&Gate::default());
    let peer = unary(channel(address).await, "/test.Shop/Who", String::new()).await;
    let peer: SocketAddr = peer.unwrap().parse().unwrap();
    assert_eq!(peer.ip(), address.ip());
    assert_ne!(peer.port(), address.port());
}

/// Calls `Slow` with a client that, unlike tonic's, leaves the deadline to the server.
fn call_with_timeout(address: SocketAddr, timeout: &str) -> tokio::task::JoinHandle<Option<Code>> {
    let client = reqwest::Client::builder()
        .no_proxy()
        .http2_prior_knowledge();
    let request = client
        .build()
        .unwrap()
        .post(format!("http://{address}/test.Shop/Slow"))
        .header("content-type", "application/grpc")
        .header("grpc-timeout", timeout)
        .body(vec![0; 5]);
    tokio::spawn(async {
        let response = request.send().await.unwrap();
        Status::from_header_map(response.headers()).map(|status| status.code())
    })
}

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn a_handler_is_dropped_at_its_callers_deadline() {
    let gate = Gate::default();
    let address = shop(&gate);
    let expiring = ["1M", "60S", "60000m", "60000000u"].map(|t| call_with_timeout(address, t));
    let lasting = ["1H", "99999999H", "", "S", "+1S", "1s", "000000001S"];
    let lasting = lasting.map(|timeout| call_with_timeout(address, timeout));
    gate.until_waiting(expiring.len() + lasting.len()).await;
    elapse(STAGE).await;
    assert_eq!(gate.waiting(), expiring.len() + lasting.len());

    elapse(STAGE * 2).await;
    for call in expiring {
        assert_eq!(soon(call).await.unwrap(), Some(Code::DeadlineExceeded));
    }
    assert_eq!(gate.waiting(), lasting.len());
    gate.open();
    for call in lasting {
        assert_eq!(call.await.unwrap(), None);
    }
}
