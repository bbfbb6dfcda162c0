//! The gRPC health service: ours, and tonic's own.

use std::net::SocketAddr;

use graceful::http::grpc_health;
use graceful::testing::shutdown;
use tonic::service::Routes;
use tonic::{Code, Streaming};
use tonic_health::pb::health_check_response::ServingStatus::{self, *};
use tonic_health::pb::health_client::HealthClient;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::fixture::*;
use crate::grpc::channel;

fn about(service: &str) -> HealthCheckRequest {
    let service = service.to_owned();
    HealthCheckRequest { service }
}

async fn check(address: SocketAddr, service: &str) -> Result<ServingStatus, Code> {
    let mut client = HealthClient::new(channel(address).await);
    match client.check(about(service)).await {
        Ok(response) => Ok(response.get_ref().status()),
        Err(status) => Err(status.code()),
    }
}

async fn watch(address: SocketAddr, service: &str) -> Streaming<HealthCheckResponse> {
    let mut client = HealthClient::new(channel(address).await);
    client.watch(about(service)).await.unwrap().into_inner()
}

async fn next(watch: &mut Streaming<HealthCheckResponse>) -> Option<ServingStatus> {
    Some(soon(watch.message()).await.unwrap()?.status())
}

#[graceful::test(pause = STAGE, drain = STAGE, grace = "1m")]
async fn check_and_watch_follow_readiness() {
    let address = launch(server(Routes::new(grpc_health(&["test.Shop"]))).defer_ready());
    let mut known = watch(address, "test.Shop").await;
    let mut unknown = watch(address, "other").await;
    assert_eq!(check(address, "other").await, Err(Code::NotFound));
    assert_eq!(next(&mut unknown).await, Some(ServiceUnknown));
    let mut expect = async |status| {
        assert_eq!(next(&mut known).await, Some(status));
        assert_eq!(check(address, "").await, Ok(status));
        assert_eq!(check(address, "test.Shop").await, Ok(status));
    };
    expect(NotServing).await;
    graceful::ready();
    expect(Serving).await;
    let report = shutdown();
    expect(NotServing).await;
    assert!(!graceful::is_draining());

    elapse(STAGE).await;
    assert_eq!(
        (next(&mut known).await, next(&mut unknown).await),
        (None, None)
    );
    let expected = ["2 x stream POST /grpc.health.v1.Health/{*rest}"];
    assert_eq!(lines(&assert_clean(report).await.ended), expected);
}

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn a_watch_hears_not_serving_even_with_no_pause() {
    let mut watch = watch(launch(server(grpc_health(&[]))), "").await;
    assert_eq!(next(&mut watch).await, Some(Serving));
    let report = shutdown();
    assert_eq!(next(&mut watch).await, Some(NotServing));
    assert_eq!(next(&mut watch).await, None);
    assert_clean(report).await;
}

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn tonics_own_watch_is_ended_at_draining() {
    let (_reporter, service) = tonic_health::server::health_reporter();
    let mut watch = watch(launch(server(Routes::new(service))), "").await;
    assert_eq!(next(&mut watch).await, Some(Serving));
    let report = shutdown();
    assert_eq!(next(&mut watch).await, None);
    assert_eq!(assert_clean(report).await.ended.len(), 1);
}
