//! Tasks without which the program should not go on.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{attempt, log_failure};
use crate::lifecycle::Handle;
use crate::stage::Stage;
use crate::track::Hold;
use crate::work::refuse;
use crate::{Completion, Reason};

/// How long `main` may take between dropping its locals and beginning the shutdown.
const MAIN_RETURNING: Duration = Duration::from_secs(1);

/// Spawns a tracked task that takes in work, such as a consumer, and returns at
/// [`draining`](crate::draining).
///
/// If it fails or panics, or returns before any shutdown has begun, the program shuts down with
/// exit code 1. If it outlasts the drain it is cut, and named in the report. Dropping the handle
/// does not stop it.
///
/// ```
/// # async fn handle(_: String) -> std::io::Result<()> { Ok(()) }
/// # fn example(mut inbox: tokio::sync::mpsc::Receiver<String>) {
/// let draining = graceful::draining_token();
/// graceful::service("orders", async move {
///     while let Some(Some(order)) = draining.run_until_cancelled(inbox.recv()).await {
///         handle(order).await?;
///     }
///     Ok::<(), std::io::Error>(())
/// });
/// # }
/// ```
///
/// # Panics
///
/// If there is neither a current tokio runtime nor `main`'s.
#[track_caller]
pub fn service<F, Marker: 'static>(name: impl Into<String>, future: F) -> JoinHandle<()>
where
    F: Future<Output: Completion<Marker>> + Send + 'static,
{
    let (lifecycle, name) = (Handle::current(), format!("service {}", name.into()));
    let (hold, name) = (lifecycle.hold(), lifecycle.roster.enlist(name));
    spawn_critical(lifecycle, hold, name, Box::pin(future))
}

/// Spawns a task that others depend on, such as a connection's driver.
///
/// It is as critical as a [`service`], but the drain does not wait for it. It runs through the
/// hooks, and is cancelled after the last. Dropping the handle does not stop it.
///
/// ```
/// # fn example(connection: std::future::Pending<std::io::Result<()>>) {
/// graceful::daemon("postgres", connection);
/// # }
/// ```
///
/// # Panics
///
/// If there is neither a current tokio runtime nor `main`'s.
#[track_caller]
pub fn daemon<F, Marker: 'static>(name: impl Into<String>, future: F) -> JoinHandle<()>
where
    F: Future<Output: Completion<Marker>> + Send + 'static,
{
    let (lifecycle, name) = (Handle::current(), format!("daemon {}", name.into()));
    let hold = lifecycle.daemons.clone().hold_listed();
    spawn_critical(lifecycle, hold, Arc::new(name), Box::pin(future))
}

#[track_caller]
fn spawn_critical<Marker: 'static>(
    lifecycle: Handle,
    hold: Option<Hold>,
    name: Arc<String>,
    future: impl Future<Output: Completion<Marker>> + Send + 'static,
) -> JoinHandle<()> {
    let Some(hold) = hold else {
        return refuse(name.to_string());
    };
    let _home = crate::home::enter();
    hold.spawn(async move { judge(&lifecycle, &name, attempt(|| future).await).await })
}

async fn judge(lifecycle: &Handle, name: &str, ending: Result<(), String>) {
    // It may have ended because `main` dropped a channel or a client on its way out.
    if ending.is_ok() && lifecycle.is_main_running.load(Ordering::Acquire) {
        let _ = timeout(MAIN_RETURNING, lifecycle.at(Stage::Stopping)).await;
    }
    let failure = match ending {
        Ok(()) if lifecycle.stages.has_reached(Stage::Stopping) => return,
        Ok(()) => "ended before any shutdown began".to_owned(),
        Err(failure) => failure,
    };
    if lifecycle.stages.has_reached(Stage::Starting) {
        lifecycle
            .incidents
            .lock()
            .failures
            .push(format!("{name} {failure}"));
        lifecycle.begin(Reason::ServiceFailed(name.to_owned()));
    }
    log_failure(name, &failure);
}
