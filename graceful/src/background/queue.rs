//! A queue of jobs that the drain empties.
//!
//! Jobs are not tracked one by one. The consumers are, and one leaves only when it finds the queue
//! empty; a job that finds none starts one, or is handed back.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::{fmt, mem};

use tokio::runtime;
use tokio::sync::Notify;
use tokio::sync::mpsc::error::{SendError, TrySendError};
use tokio::task::coop;

use super::{attempt, log_failure};
use crate::Completion;
use crate::lifecycle::Handle;
use crate::roster::Listed;
use crate::stage::{Reached, Stage};
use crate::sync::Mutex;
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
    let state = State {
        jobs: VecDeque::new(),
        most_consumers: 1,
        consumers: 0,
        running: 0,
        idle: Vec::new(),
        senders_waiting: 0,
        is_abandoned: false,
    };
    let backlog = lifecycle.roster.enlist(Backlog {
        name,
        capacity,
        state: Mutex::new(state),
        room: Notify::new(),
    });
    let start = move |hold: Hold, mut consumer: Consumer<T>| {
        let (handler, _entered) = (handler.clone(), runtime.enter());
        hold.spawn(async move {
            while let Some(job) = poll_fn(|cx| consumer.poll_next(cx)).await {
                if let Err(failure) = attempt(|| handler(job)).await {
                    log_failure(&format!("a job in {}", consumer.backlog.name), &failure);
                }
            }
        });
    };
    Queue(Arc::new(Intake {
        lifecycle,
        backlog,
        start: Box::new(start),
    }))
}

/// Sends jobs to a [`queue`]. Dropping every clone loses no job that was sent.
pub struct Queue<T>(Arc<Intake<T>>);

struct Intake<T> {
    lifecycle: Handle,
    backlog: Arc<Backlog<T>>,
    start: Box<dyn Fn(Hold, Consumer<T>) + Send + Sync>,
}

impl<T> Queue<T> {
    /// Lets up to `limit` jobs run at once. They still start in order.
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
        self.0.backlog.state.lock().most_consumers = limit;
        self
    }

    /// Queues `job`, waiting for room if there is none.
    ///
    /// If the future is dropped before it completes, the job is dropped too, and was not queued.
    ///
    /// # Errors
    ///
    /// Hands the job back if the drain is over.
    pub async fn send(&self, job: T) -> Result<(), SendError<T>> {
        coop::consume_budget().await;
        match self.offer(job, false) {
            Ok(()) => Ok(()),
            Err(TrySendError::Closed(job)) => Err(SendError(job)),
            Err(TrySendError::Full(job)) => self.send_when_there_is_room(job).await,
        }
    }

    async fn send_when_there_is_room(&self, mut job: T) -> Result<(), SendError<T>> {
        let Intake {
            lifecycle, backlog, ..
        } = &*self.0;
        // Or the drain could end between the last job's end and our wake-up.
        let _hold = lifecycle.hold();
        loop {
            let mut room = pin!(backlog.room.notified());
            room.as_mut().enable();
            job = match self.offer(job, true) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Closed(job)) => return Err(SendError(job)),
                Err(TrySendError::Full(job)) => job,
            };
            tokio::select! {
                biased;
                () = room => {}
                () = lifecycle.at(Stage::Drained) => {}
            }
        }
    }

    /// Queues `job` if there is room. It may be called from any thread.
    ///
    /// # Errors
    ///
    /// Hands the job back if the queue is full, or the drain is over.
    pub fn try_send(&self, job: T) -> Result<(), TrySendError<T>> {
        self.offer(job, false)
    }

    fn offer(&self, job: T, will_wait: bool) -> Result<(), TrySendError<T>> {
        let Intake {
            lifecycle,
            backlog,
            start,
        } = &*self.0;
        let mut state = backlog.state.lock();
        // The report counts jobs under this lock, after this stage. So none slips in uncounted.
        if lifecycle.stages.has_reached(Stage::Drained) {
            return Err(TrySendError::Closed(job));
        }
        if state.jobs.len() >= backlog.capacity {
            state.senders_waiting += usize::from(will_wait);
            return Err(TrySendError::Full(job));
        }
        if state.idle.is_empty() && state.consumers < state.most_consumers {
            let Some(hold) = lifecycle.hold() else {
                return Err(TrySendError::Closed(job));
            };
            state.consumers += 1;
            state.jobs.push_back(job);
            drop(state);
            let draining = lifecycle.clone().reached(Stage::Draining);
            start(
                hold,
                Consumer {
                    backlog: backlog.clone(),
                    draining,
                    is_watching: false,
                    status: Status::Looking,
                },
            );
        } else {
            state.jobs.push_back(job);
            let consumer = state.idle.pop();
            drop(state);
            consumer.into_iter().for_each(Waker::wake);
        }
        Ok(())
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
        let mut state = self.backlog.state.lock();
        state.is_abandoned = true;
        let idle = mem::take(&mut state.idle);
        drop(state);
        idle.into_iter().for_each(Waker::wake);
    }
}

struct Backlog<T> {
    name: String,
    capacity: usize,
    state: Mutex<State<T>>,
    room: Notify,
}

struct State<T> {
    /// Empty whenever there is no consumer, so the supervisor never drops a job.
    jobs: VecDeque<T>,
    most_consumers: usize,
    consumers: usize,
    running: usize,
    idle: Vec<Waker>,
    /// Never too few. A sender that gives up stays counted, at the cost of one wasted wake-up.
    senders_waiting: usize,
    is_abandoned: bool,
}

impl<T: Send> Listed for Backlog<T> {
    fn list(&self, work: &mut Vec<(String, usize)>) {
        let state = self.state.lock();
        let counts = [("running", state.running), ("waiting", state.jobs.len())];
        let counts = counts.into_iter().filter(|(_, count)| *count > 0);
        work.extend(counts.map(|(how, count)| (format!("job {how} in {}", self.name), count)));
    }
}

#[derive(PartialEq)]
enum Status {
    Looking,
    Idle,
    Running,
    Gone,
}

struct Consumer<T> {
    backlog: Arc<Backlog<T>>,
    draining: Reached<Handle>,
    is_watching: bool,
    status: Status,
}

impl<T> Consumer<T> {
    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<T>> {
        // The task's waker never changes, so the stage needs it only once.
        if !mem::replace(&mut self.is_watching, true) {
            let _ = Pin::new(&mut self.draining).poll(cx);
        }
        // Yields now and then, or a busy queue could not be cut.
        let budget = coop::poll_proceed(cx);
        let mut state = self.backlog.state.lock();
        match mem::replace(&mut self.status, Status::Looking) {
            Status::Running => state.running -= 1,
            Status::Idle => state.idle.retain(|waker| !waker.will_wake(cx.waker())),
            Status::Looking | Status::Gone => {}
        }
        let Poll::Ready(budget) = budget else {
            return Poll::Pending;
        };
        if let Some(job) = state.jobs.pop_front() {
            budget.made_progress();
            (state.running, self.status) = (state.running + 1, Status::Running);
            let has_waiter = state.senders_waiting > 0;
            state.senders_waiting -= usize::from(has_waiter);
            drop(state);
            if has_waiter {
                self.backlog.room.notify_one();
            }
            Poll::Ready(Some(job))
        } else if state.is_abandoned || self.draining.is_reached() {
            // Under the same lock that found it empty, so that the next job starts a consumer.
            (state.consumers, self.status) = (state.consumers - 1, Status::Gone);
            Poll::Ready(None)
        } else {
            state.idle.push(cx.waker().clone());
            self.status = Status::Idle;
            Poll::Pending
        }
    }
}

impl<T> Drop for Consumer<T> {
    fn drop(&mut self) {
        if self.status != Status::Gone {
            let mut state = self.backlog.state.lock();
            state.running -= usize::from(self.status == Status::Running);
            state.consumers -= 1;
            let _undone = (state.consumers == 0)
                .then(|| (mem::take(&mut state.jobs), mem::take(&mut state.idle)));
            drop(state);
        }
    }
}
