//! The free functions outside `main` and `#[graceful::test]`.

use std::sync::Arc;

use tokio::time::timeout;

use crate::fixture::ms;

#[tokio::test(start_paused = true)]
async fn it_is_always_ready_and_never_stops() {
    assert!(graceful::is_ready());
    graceful::ready();
    graceful::shutdown();
    assert!(timeout(ms(60_000), graceful::stopping()).await.is_err());
    assert!(timeout(ms(60_000), graceful::draining()).await.is_err());
    assert!(graceful::is_ready() && !graceful::is_stopping() && !graceful::is_draining());
    assert!(!graceful::draining_token().is_cancelled());
}

#[tokio::test]
async fn work_runs() {
    assert_eq!(graceful::spawn(async { 1 }).await.unwrap(), 1);
    assert_eq!(graceful::spawn_blocking(|| 2).await.unwrap(), 2);
    assert!(graceful::guard().is_ok());
}

#[tokio::test]
async fn nothing_is_kept() {
    let value = graceful::provide(1_u8);
    graceful::provide(2_u8);
    let captured = value.clone();
    graceful::defer(graceful::Phase::Flush, "never", || async { drop(captured) });
    assert_eq!(
        (graceful::provided::<u8>(), Arc::strong_count(&value)),
        (None, 1)
    );
}

#[tokio::test]
#[should_panic(expected = "works only under `#[graceful::test]`")]
async fn there_is_no_report_to_ask_for() {
    graceful::testing::shutdown().await;
}
