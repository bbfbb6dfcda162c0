//! `main`'s body: it is tracked work, and its end begins a shutdown.

use std::future::poll_fn;
use std::pin::Pin;
use std::process::{ExitCode, Termination};
use std::sync::Arc;
use std::task::Poll;

use tokio::sync::{Notify, oneshot};
use tokio::time::sleep;
use tracing::Level;

use super::LIFECYCLE;
use crate::Reason;
use crate::completion::{caught, caught_async};
use crate::sequence::{LONGEST_OUTPUT_WAIT, MAIN};
use crate::stage::Stage;
use crate::sync::Mutex;
use crate::track::Hold;

/// What the standard library exits with after a panic.
const PANICKED: u8 = 101;

pub(super) type Main<'a> = Pin<Box<dyn Future<Output = ExitCode> + 'a>>;

/// `main`'s name on the roster and its hold on the drain, until it has ended.
static TRACKED: Mutex<Option<(Arc<String>, Hold)>> = Mutex::new(None);
static RETURNED: Notify = Notify::const_new();

pub(super) fn track() {
    let name = LIFECYCLE.roster.enlist(MAIN.to_owned());
    *TRACKED.lock() = Some(name).zip(LIFECYCLE.hold());
}

/// The code for what `main` returned. An error is printed on the way, which may block.
pub(crate) fn exit_code(returned: impl Termination) -> ExitCode {
    RETURNED.notify_one();
    returned.report()
}

/// For the supervisor: ends a `main` that has returned, but is stuck in printing its error.
pub(super) async fn end_if_stalled() {
    RETURNED.notified().await;
    sleep(LONGEST_OUTPUT_WAIT).await;
    let mut tracked = TRACKED.lock();
    if let Some(_tracked) = tracked.take() {
        record(Reason::MainFailed, 1);
    }
}

/// Runs `main` until it ends or must be dropped.
pub(super) async fn drive(mut main: Main<'_>, subscribed: oneshot::Sender<()>) {
    let (lifecycle, mut subscribed) = (LIFECYCLE, Some(subscribed));
    let body = poll_fn(|cx| {
        // The cut is coming. Woken by a queue's closing, `main` would blame its end on that.
        if lifecycle.stages.has_reached(Stage::Drained) {
            return Poll::Pending;
        }
        let poll = lifecycle.poll_main(main.as_mut(), cx);
        // Most programs install their subscriber before they first wait.
        if let Some(subscribed) = subscribed.take()
            && tracing::enabled!(target: "graceful", Level::INFO)
        {
            let _ = subscribed.send(());
        }
        poll
    });
    let ending = tokio::select! {
        biased;
        () = lifecycle.at(Stage::Cut) => None,
        () = lifecycle.failed_start.cancelled() => None,
        ending = caught_async(body) => Some(ending),
    };
    let ending = caught(|| drop(main)).and(ending.transpose());
    let _tracked = TRACKED.lock().take();
    match ending {
        Ok(None) => {}
        Ok(Some(ExitCode::SUCCESS)) => record(Reason::MainReturned, 0),
        Ok(Some(code)) => {
            // `ExitCode` does not give its number, but it can be compared.
            let number = (1..=u8::MAX).find(|number| code == (*number).into());
            record(Reason::MainFailed, number.unwrap_or(1));
        }
        Err(_) => record(Reason::MainPanicked, PANICKED),
    }
}

fn record(reason: Reason, code: u8) {
    LIFECYCLE.incidents.lock().main_code = code;
    LIFECYCLE.begin(reason);
}
