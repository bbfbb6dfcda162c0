//! Each test has a lifecycle of its own.

use std::sync::Barrier;
use std::thread;

use graceful::{Phase, testing};

use crate::fixture::*;

#[test]
fn one_tests_shutdown_state_and_work_are_invisible_to_another() {
    let barrier = Barrier::new(2);
    let run = |stops: bool| {
        paused(BUDGET, []).test(|| async {
            graceful::provide(stops);
            let guard = (!stops).then(graceful::guard);
            barrier.wait();
            let is_clean = stops && testing::shutdown().await.is_clean();
            barrier.wait();
            drop(guard);
            (
                is_clean,
                graceful::is_stopping(),
                graceful::provided::<bool>().map(|value| *value),
            )
        })
    };
    thread::scope(|scope| {
        let bystander = scope.spawn(|| run(false));
        assert_eq!(run(true), (true, true, None));
        assert_eq!(bystander.join().unwrap(), (false, false, Some(false)));
    });
}

#[test]
fn a_thread_is_inert_again_after_a_test() {
    assert!(report_of(BUDGET, []).is_clean());
    assert!(!graceful::is_stopping() && graceful::guard().is_ok());
}

#[graceful::test(
    drain = "1m", pause = "0s", grace = "2m", flavor = "multi_thread", worker_threads = 3, only = []
)]
async fn worker_threads_share_the_tests_lifecycle() {
    let journal = Journal::provide();
    graceful::defer(Phase::Flush, "flush", || note_after(0, "flush"));
    for _ in 0..100 {
        graceful::spawn(async {
            graceful::draining().await;
            graceful::spawn(async { drop(graceful::spawn_blocking(|| note("work"))) });
        });
    }
    tokio::spawn(async { graceful::shutdown() }).await.unwrap();
    assert!(graceful::is_stopping());
    assert!(testing::shutdown().await.is_clean());
    assert_eq!(journal.names(), [vec!["work"; 100], vec!["flush"]].concat());
}
