//! A queue of jobs that the drain empties.

mod backlog;
mod consumer;
mod room;

use std::fmt;
use std::future::poll_fn;
use std::sync::Arc;

use tokio::runtime;
use tokio::sync::mpsc::error::{SendError, TrySendError};
use tokio::task::coop;

use self::backlog::Backlog;
use self::consumer::Consumer;
use super::{announce_failure, attempt};
use crate::Completion;
use crate::lifecycle::Handle;
use crate::stage::Stage;
use crate::track::Hold;

/// Makes a queue whose jobs are passed to `handler`, one at a time and in order.
///
/// Up to `capacity` jobs wait their turn; then [`Queue::send`] waits too. A queued job is tracked
/// work, so the drain empties the queue, including what draining requests add. At the deadline
/// the report counts the jobs left undone. A job's error or panic is logged, and the next one runs.
///
/// ```
/// # async fn deliver(_: String) -> std::io::Result<()> { Ok(()) }
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let mail = graceful::queue("mail", 1_000, deliver).concurrency(4);
/// mail.send("Your seat is booked".to_owned()).await?;
/// # Ok(()) }
/// ```
///
/// # Panics
///
/// If `capacity` is zero, or if there is no runtime to run it on.
#[track_caller]
pub fn queue<T, F, Fut, Marker: 'static>(
    name: impl Into<String>,
    capacity: usize,
    handler: F,
) -> Queue<T>
where
    T: Send + 'static,
    F: Fn(T) -> Fut + Send + Sync + 'static,
    Fut: Future<Output: Completion<Marker>> + Send,
{
    let name = format!("queue {}", name.into());
    assert!(capacity > 0, "the capacity of {name} cannot be zero");
    let _home = crate::home::enter();
    let (lifecycle, runtime, handler) = (
        Handle::current(),
        runtime::Handle::current(),
        Arc::new(handler),
    );
    let backlog = lifecycle
        .roster
        .enlist(Backlog::new(name, capacity, lifecycle.clone()));
    let start = move |hold: Hold, mut consumer: Consumer<T>| {
        let (handler, _entered) = (handler.clone(), runtime.enter());
        hold.spawn(async move {
            while let Some(job) = poll_fn(|cx| consumer.poll_next(cx)).await {
                if let Err(failure) = attempt(|| handler(job)).await {
                    announce_failure(&format!("a job in {}", consumer.queue_name()), &failure);
                }
            }
        });
    };
    Queue(Arc::new(Intake {
        backlog,
        start: Box::new(start),
    }))
}

/// Sends jobs to a [`queue`]. Dropping every clone loses no job that was sent.
///
/// ```
/// /// Sheds load rather than waiting for room.
/// fn accept(mail: &graceful::Queue<String>, letter: String) -> u16 {
///     if mail.try_send(letter).is_ok() { 202 } else { 503 }
/// }
/// ```
pub struct Queue<T>(Arc<Intake<T>>);

struct Intake<T> {
    backlog: Arc<Backlog<T>>,
    start: Box<dyn Fn(Hold, Consumer<T>) + Send + Sync>,
}

impl<T> Queue<T> {
    /// Lets up to `limit` jobs run at once. They are still taken in order. Set it before sending.
    ///
    /// ```
    /// # async fn resize(_: String) {}
    /// # fn example() {
    /// let images = graceful::queue("images", 100, resize).concurrency(4);
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If `limit` is zero.
    #[track_caller]
    pub fn concurrency(self, limit: usize) -> Self {
        assert!(
            limit > 0,
            "the concurrency of {} cannot be zero",
            self.0.backlog.name
        );
        self.0.backlog.allow_consumers(limit);
        self
    }

    /// Queues `job`, waiting for room if there is none. Senders that wait are served in turn.
    ///
    /// If the future is dropped before it completes, the job is dropped too, and was not queued.
    ///
    /// ```
    /// # async fn example(mail: graceful::Queue<String>, letter: String) {
    /// if let Err(unsent) = mail.send(letter).await {
    ///     println!("too late to send {}", unsent.0);
    /// }
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the job back if the drain is over.
    pub async fn send(&self, job: T) -> Result<(), SendError<T>> {
        coop::consume_budget().await;
        match self.try_send(job) {
            Ok(()) => Ok(()),
            Err(TrySendError::Closed(job)) => Err(SendError(job)),
            Err(TrySendError::Full(job)) => self.send_when_there_is_room(job).await,
        }
    }

    async fn send_when_there_is_room(&self, job: T) -> Result<(), SendError<T>> {
        let backlog = &self.0.backlog;
        // Or the drain could end between the last job's end and our wake-up.
        let _hold = backlog.lifecycle().hold();
        tokio::select! {
            biased;
            () = backlog.place() => {
                let pushed = backlog.push(job, true, &self.0.start);
                pushed.map_err(|error| SendError(error.into_inner()))
            }
            () = backlog.lifecycle().at(Stage::Drained) => Err(SendError(job)),
        }
    }

    /// Queues `job` if there is room. It may be called from any thread.
    ///
    /// ```
    /// # fn example(mail: graceful::Queue<String>, letter: String) {
    /// if let Err(refusal) = mail.try_send(letter) {
    ///     println!("left for later: {}", refusal.into_inner());
    /// }
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the job back if the queue is full, or the drain is over.
    pub fn try_send(&self, job: T) -> Result<(), TrySendError<T>> {
        self.0.backlog.push(job, false, &self.0.start)
    }

    /// Completes once no job is waiting or running, because all have ended or were cut.
    ///
    /// When `main` returns, the backlog has only `drain` to finish. Await this first to give it as
    /// long as it needs, unless a signal comes. A job that awaits its own queue waits for itself.
    ///
    /// It is cancel safe: dropping the future affects no job.
    ///
    /// ```
    /// # async fn resize(_: &str) {}
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// let images = graceful::queue("images", 100, resize);
    /// images.send("cover.png").await?;
    /// images.idle().await;
    /// # Ok(()) }
    /// ```
    pub async fn idle(&self) {
        if let Some(emptied) = self.0.backlog.emptied() {
            emptied.cancelled().await;
        }
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for Queue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(&self.0.backlog.name).finish()
    }
}

impl<T> Drop for Intake<T> {
    fn drop(&mut self) {
        self.backlog.abandon();
    }
}
