//! A queue's jobs, and the consumers that take them.
//!
//! Jobs are not tracked one by one. The consumers are, and one leaves only when it finds the queue
//! empty; a job that finds none starts one, or is handed back.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use tokio::sync::mpsc::error::TrySendError;
use tokio::task::coop;
use tokio_util::sync::CancellationToken;

use super::room::Room;
use crate::lifecycle::Handle;
use crate::roster::Listed;
use crate::stage::{Reached, Stage};
use crate::sync::Mutex;
use crate::track::Hold;

pub(super) struct Backlog<T> {
    pub name: String,
    lifecycle: Handle,
    state: Mutex<State<T>>,
}

struct State<T> {
    /// Empty whenever there is no consumer, so the supervisor never drops a job.
    jobs: VecDeque<T>,
    room: Room,
    most_consumers: usize,
    consumers: usize,
    running: usize,
    idle: Vec<Waker>,
    is_abandoned: bool,
    /// Set while someone waits for the last job to end.
    emptied: Option<CancellationToken>,
}

impl<T> State<T> {
    fn is_empty(&self) -> bool {
        self.running == 0 && self.jobs.is_empty()
    }

    /// The token to cancel, outside the lock, if the last job has ended.
    fn take_emptied(&mut self) -> Option<CancellationToken> {
        self.is_empty().then(|| self.emptied.take()).flatten()
    }
}

impl<T> Backlog<T> {
    pub fn new(name: String, capacity: usize, lifecycle: Handle) -> Self {
        Self {
            name,
            lifecycle,
            state: Mutex::new(State {
                jobs: VecDeque::new(),
                room: Room::new(capacity),
                most_consumers: 1,
                consumers: 0,
                running: 0,
                idle: Vec::new(),
                is_abandoned: false,
                emptied: None,
            }),
        }
    }

    pub fn lifecycle(&self) -> &Handle {
        &self.lifecycle
    }

    fn is_closed(&self) -> bool {
        self.lifecycle.stages.has_reached(Stage::Drained)
    }

    pub fn allow_consumers(&self, limit: usize) {
        self.state.lock().most_consumers = limit;
    }

    /// Takes `job` or hands it back. `start` is given any consumer that it needs.
    #[inline]
    pub fn push(
        self: &Arc<Self>,
        job: T,
        has_place: bool,
        start: impl FnOnce(Hold, Consumer<T>),
    ) -> Result<(), TrySendError<T>> {
        let mut state = self.state.lock();
        // The report counts jobs under this lock after the queue closes, so none slips in unseen.
        if self.is_closed() {
            return Err(TrySendError::Closed(job));
        }
        let mut hold = None;
        if state.idle.is_empty() && state.consumers < state.most_consumers {
            hold = self.lifecycle.hold();
            if hold.is_none() {
                return Err(TrySendError::Closed(job));
            }
        }
        if !has_place && !state.room.take() {
            return Err(TrySendError::Full(job));
        }
        state.consumers += usize::from(hold.is_some());
        state.jobs.push_back(job);
        let idle = state.idle.pop();
        drop(state);
        if let Some(idle) = idle {
            idle.wake();
        } else if let Some(hold) = hold {
            start(hold, Consumer::new(self.clone()));
        }
        Ok(())
    }

    /// Completes with a place for one job, which the caller must then push.
    pub async fn place(&self) {
        let mut sender = InLine {
            backlog: self,
            number: None,
        };
        poll_fn(|cx| {
            self.state
                .lock()
                .room
                .poll_take(&mut sender.number, cx.waker())
        })
        .await;
    }

    /// A token that is cancelled when the last job ends, unless there is no job.
    pub fn emptied(&self) -> Option<CancellationToken> {
        let mut state = self.state.lock();
        (!state.is_empty()).then(|| state.emptied.get_or_insert_default().clone())
    }

    /// Lets idle consumers leave, since no more jobs can come.
    pub fn abandon(&self) {
        let mut state = self.state.lock();
        state.is_abandoned = true;
        let idle = mem::take(&mut state.idle);
        drop(state);
        idle.into_iter().for_each(Waker::wake);
    }
}

/// A sender that is waiting for a place.
struct InLine<'a, T> {
    backlog: &'a Backlog<T>,
    number: Option<u64>,
}

impl<T> Drop for InLine<'_, T> {
    fn drop(&mut self) {
        let next = self
            .number
            .and_then(|number| self.backlog.state.lock().room.leave(number));
        next.into_iter().for_each(Waker::wake);
    }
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

pub(super) struct Consumer<T> {
    backlog: Arc<Backlog<T>>,
    draining: Reached<Handle>,
    is_watching: bool,
    status: Status,
}

impl<T> Consumer<T> {
    fn new(backlog: Arc<Backlog<T>>) -> Self {
        Self {
            draining: backlog.lifecycle.clone().reached(Stage::Draining),
            backlog,
            is_watching: false,
            status: Status::Looking,
        }
    }

    pub fn queue_name(&self) -> &str {
        &self.backlog.name
    }

    /// Ends the job that was running, and takes the next.
    #[inline]
    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<T>> {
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
        if let Some(emptied) = state.take_emptied() {
            drop(state);
            emptied.cancel();
            state = self.backlog.state.lock();
        }
        let Poll::Ready(budget) = budget else {
            return Poll::Pending;
        };
        // The cut is coming, but takes effect only at a yield, which a job may never reach.
        if self.backlog.is_closed() {
            return Poll::Pending;
        }
        if let Some(job) = state.jobs.pop_front() {
            budget.made_progress();
            (state.running, self.status) = (state.running + 1, Status::Running);
            let sender = state.room.give();
            drop(state);
            sender.into_iter().for_each(Waker::wake);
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
            let undone = (state.consumers == 0)
                .then(|| (mem::take(&mut state.jobs), mem::take(&mut state.idle)));
            let places = undone.as_ref().map_or(0, |(jobs, _)| jobs.len());
            let senders: Vec<_> = (0..places).filter_map(|_| state.room.give()).collect();
            let emptied = state.take_emptied();
            drop(state);
            emptied.iter().for_each(CancellationToken::cancel);
            senders.into_iter().for_each(Waker::wake);
        }
    }
}
