//! Work that runs beside the requests: periodic workers, queues, services and daemons.

mod critical;
mod declared;
mod periodic;
mod queue;

use std::io::{self, Write};

use tracing::subscriber::NoSubscriber;

pub use self::critical::{daemon, service};
pub use self::declared::Declaration;
pub use self::periodic::{Worker, every};
pub use self::queue::{Queue, queue};
use crate::Completion;
use crate::completion::caught_async;
use crate::text::Escaped;

/// Awaits the user's work. A failure becomes the end of a sentence about it.
async fn attempt<Fut, Marker>(start: impl FnOnce() -> Fut) -> Result<(), String>
where
    Fut: Future<Output: Completion<Marker>>,
{
    match caught_async(async { start().await.into_result() }).await {
        Ok(result) => result.map_err(|error| format!("failed: {error}")),
        Err(panic) => Err(format!("panicked: {panic}")),
    }
}

#[cold]
fn log_failure(what: &str, failure: &str) {
    tracing::error!(target: "graceful", "{} {}", Escaped(what), Escaped(failure));
}

/// Logs a failure that the report leaves out, and that must be heard of even with no subscriber.
#[cold]
fn announce_failure(what: &str, failure: &str) {
    log_failure(what, failure);
    if tracing::dispatcher::get_default(tracing::Dispatch::is::<NoSubscriber>) {
        let line = format!("graceful: {} {}\n", Escaped(what), Escaped(failure));
        let _ = io::stderr().write_all(line.as_bytes());
    }
}
