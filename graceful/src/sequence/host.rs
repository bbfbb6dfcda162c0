//! What the sequence asks of its surroundings, which differ between a process and a test.

use std::pin::Pin;
use std::time::Duration;

use crate::Outcome;

pub(crate) type LocalFuture<T> = Pin<Box<dyn Future<Output = T>>>;

/// The user's code, wrapped so that it cannot panic.
pub(crate) enum Job {
    Async(Box<dyn FnOnce() -> LocalFuture<Outcome> + Send>),
    Blocking(Box<dyn FnOnce() -> Outcome + Send>),
}

/// No method may wait for the user's code, which includes a `tracing` subscriber.
pub(crate) trait Host: 'static {
    /// Starts `job`, which is waited for no longer than `limit`. Dropping the future abandons it.
    fn start(&self, job: Job, limit: Duration) -> LocalFuture<Outcome>;

    /// Called when a job has been abandoned, and may have left its runtime stuck.
    fn recover(&self) {}

    /// Runs `event`, which calls a `tracing` macro.
    fn log(&self, event: impl FnOnce() + Send + 'static);

    /// Completes when all that was logged has reached the subscriber.
    async fn logged(&self) {}

    /// Whether a person is watching, rather than a platform.
    fn is_interactive(&self) -> bool {
        false
    }

    /// Shows a person how the drain is going.
    fn show_progress(&self, _text: String) {}
}
