//! Streams that do not finish.

use std::convert::Infallible;

use axum::{body::Body, routing::get};
use futures_util::stream::{self, StreamExt};
use graceful::Phase;
use graceful::testing::shutdown;

use crate::fixture::*;
use crate::frames::{DATA, END_STREAM, Peer};

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn streams_are_dropped_before_the_hooks_and_named_by_route() {
    let gate = Gate::default();
    let endless = async || {
        let first = stream::iter([Ok::<_, Infallible>("first")]);
        Body::from_stream(first.chain(stream::pending()))
    };
    let mut peer = Peer::connect(launch(server(app(&gate).route("/feed", get(endless))))).await;
    peer.get(1, "/slow/secret").await;
    peer.get(3, "/slow/2?token=secret").await;
    peer.get(5, "/feed").await;
    assert_eq!(peer.data(5).await.payload, b"first");
    gate.until_waiting(2).await;
    let (sender, at_flush) = tokio::sync::oneshot::channel();
    graceful::defer(Phase::Flush, "count", move || async move {
        sender.send(gate.waiting()).unwrap();
    });

    let report = shutdown();
    elapse(STAGE).await;
    let report = report.await;
    let expected = ["1 x request GET /feed", "2 x request GET /slow/{id}"];
    assert_eq!(lines(&report.cut), expected);
    assert_eq!((report.exit_code(), report.stuck.len()), (124, 0));
    assert_eq!(at_flush.await, Ok(0));
    for frame in peer.rest().await {
        let passes_for_whole = frame.kind == DATA && frame.flags & END_STREAM != 0;
        assert!(!passes_for_whole, "{frame:?}");
    }
}

#[graceful::test(pause = "0s", drain = STAGE, grace = "1m")]
async fn streams_that_their_clients_abandon_are_not_waited_for() {
    let gate = Gate::default();
    let address = launch(server(app(&gate)));
    let mut cancels = Peer::connect(address).await;
    let mut hangs_up = Peer::connect(address).await;
    cancels.get(1, "/slow/1").await;
    hangs_up.get(1, "/slow/2").await;
    gate.until_waiting(2).await;

    let report = shutdown();
    graceful::draining().await;
    cancels.cancel(1).await;
    drop(hangs_up);
    assert_clean(report).await;
    assert_eq!(gate.waiting(), 0);
}
