//! Reserving, paying, expiry, and bad input.

use std::time::Duration;

use graceful_tests::CEILING;
use tokio_stream::StreamExt;
use tower::ServiceExt;

use crate::fixture::{Service, get, shut_down};

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn a_seat_is_reserved_once_and_paid_once() {
    let service = Service::start().await;
    assert_eq!(service.reserve("a", 7).await.0, 201);
    assert_eq!(
        service.reserve("b", 7).await,
        (409, "seat 7 is taken\n".into())
    );
    let paid = (
        200,
        r#"{"id":1,"seat":7,"name":"me","status":"paid"}"#.into(),
    );
    assert_eq!(service.pay("c", 1).await, paid);
    assert_eq!(service.pay("c", 1).await, paid);
    assert_eq!(service.pay("d", 1).await.0, 409);
    assert_eq!(service.call(get("/reservations/1")).await, paid);
    assert_eq!(service.call(get("/reservations/2")).await.0, 404);
    shut_down().await;
}

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn bad_input_is_refused_with_its_cause() {
    let service = Service::start().await;
    for (key, body, status, cause) in [
        ("", r#"{"seat":1,"name":"me"}"#, 400, "Idempotency-Key"),
        ("a", r#"{"seat":0,"name":"me"}"#, 422, "from 1 to 100"),
        ("a", r#"{"seat":101,"name":"me"}"#, 422, "from 1 to 100"),
        (
            "a",
            r#"{"seat":-1,"name":"me"}"#,
            422,
            "seat: invalid value",
        ),
        ("a", r#"{"seat":1,"name":" "}"#, 422, "blank"),
        ("a", r#"{"seat":1}"#, 422, "missing field `name`"),
        ("a", "{", 400, "JSON"),
    ] {
        let answer = service.post("/reservations", key, body).await;
        assert!(
            answer.0 == status && answer.1.contains(cause),
            "{body}: {answer:?}"
        );
    }
    assert_eq!(service.reserve("a", 7).await.0, 201);
    service.assert_reserved_once().await;
}

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn an_unpaid_hold_expires_and_listeners_are_told() {
    let service = Service::holding_for(Duration::ZERO).await;
    let events = service.app.clone().oneshot(get("/events")).await.unwrap();
    let mut events = events.into_body().into_data_stream();
    service.reserve("a", 7).await;
    for status in ["held", "expired"] {
        let event = tokio::time::timeout(CEILING, events.next()).await.unwrap();
        assert_eq!(
            event.unwrap().unwrap(),
            format!("data: {{\"seat\":7,\"status\":\"{status}\"}}\n\n")
        );
    }
    assert_eq!(
        service.pay("b", 1).await,
        (409, "reservation 1 has expired\n".into())
    );
    assert_eq!(service.reserve("c", 7).await.0, 201);
    shut_down().await;
}

#[graceful::test(pause = "0s", drain = "20s", grace = "30s")]
async fn the_sweep_waits_for_the_lease_and_spares_paid_and_recent_holds() {
    let service = Service::start().await;
    service
        .execute("REPLACE INTO leases VALUES ('sweep', 'peer', unixepoch() + 3600)")
        .await;
    for (key, seat) in [("unpaid", 1), ("paid", 2), ("recent", 3)] {
        service.reserve(key, seat).await;
    }
    service.pay("payment", 2).await;
    service
        .execute("UPDATE reservations SET created_at = 0 WHERE seat < 3")
        .await;
    let statuses = "SELECT status FROM reservations ORDER BY seat";

    // A sweep that does nothing leaves no event to wait for, so allow for several.
    tokio::time::sleep(Duration::from_millis(500)).await;
    assert_eq!(service.column(statuses).await, ["held", "paid", "held"]);

    service.execute("UPDATE leases SET expires_at = 0").await;
    service
        .wait_for_row("SELECT name FROM reservations WHERE status = 'expired'")
        .await;
    assert_eq!(service.column(statuses).await, ["expired", "paid", "held"]);
    shut_down().await;
}
