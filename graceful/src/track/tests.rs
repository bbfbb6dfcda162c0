//! Counting by thread, which only the process's own tracker does.

use std::future::pending;
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use tokio::time::timeout;

use super::*;

const ALONE: &str = "GRACEFUL_TEST_ALONE";

/// The process's tracker closes for good, so its test runs again in a process of its own.
fn passed_elsewhere() -> bool {
    if env::var_os(ALONE).is_some() {
        return false;
    }
    let mut test = Command::new(env::current_exe().unwrap());
    test.args(["--exact", thread::current().name().unwrap()]);
    let output = test.env(ALONE, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}");
    true
}

fn on_a_thread_that_ends<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    let runtime = tokio::runtime::Handle::current();
    let entered = || {
        let _entered = runtime.enter();
        job()
    };
    thread::scope(|scope| scope.spawn(entered).join().unwrap())
}

#[tokio::test(start_paused = true)]
async fn work_is_counted_and_cut_whichever_thread_began_or_ended_it() {
    if passed_elsewhere() {
        return;
    }
    let (tracker, site) = (Tracker::PROCESS, Site::caller(Kind::Task));
    let hold = || tracker.clone().hold(site).unwrap();
    let spawn = || hold().spawn(pending::<()>());

    drop(hold());
    drop(on_a_thread_that_ends(hold));
    let passed_on = hold();
    on_a_thread_that_ends(|| drop(passed_on));
    let _apart = Tracker::new().hold(site);
    let (early, late) = (hold(), hold());
    let mut tasks = vec![spawn(), on_a_thread_that_ends(spawn)];
    assert_eq!(
        Vec::from_iter(tracker.census()),
        [(site.name().unwrap(), 4)]
    );

    tasks.push(on_a_thread_that_ends(spawn));
    tracker.cancel();
    assert!(tracker.clone().hold(site).is_none());
    assert!(on_a_thread_that_ends(|| tracker.clone().hold(site)).is_none());
    tasks.push(early.spawn(pending()));
    tasks.push(on_a_thread_that_ends(|| late.spawn(pending())));
    let limit = Duration::from_secs(1);
    timeout(limit, tracker.finished()).await.unwrap();
    for task in tasks {
        assert!(task.await.unwrap_err().is_cancelled());
    }
    assert_eq!(tracker.census().count(), 0);
}

#[test]
fn a_thread_counts_in_its_own_shard_which_is_freed_when_it_ends() {
    if passed_elsewhere() {
        return;
    }
    let site = Site::caller(Kind::Guard);
    let count_apart = move || {
        assert!(Tracker::PROCESS.count_locally(site, 1));
        LOCAL.with(|local| Arc::downgrade(&local.shard.as_ref().unwrap().1))
    };
    let shard = thread::spawn(count_apart).join().unwrap();
    assert_eq!(shard.strong_count(), 0);
    assert_eq!(PROCESS.counts.census(), [(site, 1)]);
}

#[test]
fn sites_that_want_the_same_slot_are_counted_apart() {
    let counts = Counts::default();
    let (_, shard) = counts.attach().unwrap();
    let at_one_place = |kind| Site::caller(kind);
    let sites = [Kind::Task, Kind::BlockingTask, Kind::Guard].map(at_one_place);
    let expected = Vec::from_iter(sites.into_iter().zip(1..));
    for &(site, count) in &expected {
        (0..count).for_each(|_| assert!(shard.add(site, 1)));
    }
    let mut census = counts.census();
    census.sort_by_key(|(_, count)| *count);
    assert_eq!(census, expected);
}

#[test]
fn more_sites_than_one_can_probe_past_are_counted_without_the_lock() {
    #[track_caller]
    fn at() -> Site {
        Site::caller(Kind::Task)
    }
    let sites = [
        [at(), at(), at(), at(), at(), at(), at(), at()],
        [at(), at(), at(), at(), at(), at(), at(), at()],
        [at(), at(), at(), at(), at(), at(), at(), at()],
    ];
    let counts = Counts::default();
    let (_, shard) = counts.attach().unwrap();
    assert!(sites.iter().flatten().all(|site| shard.add(*site, 1)));
    assert_eq!(counts.census().len(), 24);
}

#[test]
fn work_that_finished_is_not_lost_with_its_runtime() {
    let (tracker, site) = (Tracker::new(), Site::caller(Kind::Task));
    let hold = || tracker.clone().hold(site).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    let runtime = runtime.unwrap();
    let handle = runtime.handle().clone();
    let _entered = handle.enter();
    let (started, on_start) = std::sync::mpsc::channel();
    let (release, blocked) = std::sync::mpsc::channel();
    let job = hold().spawn_blocking(move || started.send(()).map(|()| blocked.recv()));
    on_start.recv().unwrap();
    let _lost = [(); 2].map(|()| hold().spawn(pending::<()>()));
    runtime.shutdown_background();
    release.send(()).unwrap();
    assert!(handle.block_on(job).is_ok());
    let name = format!("{}, whose runtime ended", site.name().unwrap());
    assert_eq!(tracker.stranded(), [(name, 2)]);
}

#[test]
fn a_thread_has_a_list_only_until_it_ends_or_the_cut_comes() {
    let tasks = Tasks::default();
    let (key, list) = tasks.attach().unwrap();
    tasks.detach(key);
    assert_eq!(Arc::strong_count(&list), 1);
    tasks.cancel();
    assert!(tasks.attach().is_none());
}

#[test]
fn a_tracker_knows_that_it_is_closed() {
    let tracker = Tracker::new();
    assert!(!tracker.is_closed());
    tracker.close();
    assert!(tracker.is_closed());
}
