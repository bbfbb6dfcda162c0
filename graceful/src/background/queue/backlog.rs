//! A queue's jobs, and how a sender adds one.
//!
//! Jobs are not tracked one by one. The consumers are, and one leaves only when it finds the queue
//! empty; a job that finds none starts one, or is handed back.
//!
//! Senders lock the [`Back`], and busy consumers only the [`Front`], so the two do not contend.
//! Whatever needs both takes them in that order.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::mem;
use std::sync::{Arc, MutexGuard};
use std::task::Waker;

use tokio::sync::mpsc::error::TrySendError;
use tokio_util::sync::CancellationToken;

use super::consumer::Consumer;
use super::room::Room;
use crate::lifecycle::Handle;
use crate::roster::Listed;
use crate::stage::Stage;
use crate::sync::Mutex;
use crate::track::Hold;

/// It has no job whenever it has no consumer, so the supervisor never drops one.
pub(super) struct Backlog<T> {
    pub name: String,
    lifecycle: Handle,
    back: Mutex<Back<T>>,
    pub front: Mutex<Front<T>>,
}

/// Aligned so that it shares no cache line with the front.
#[repr(align(128))]
pub(super) struct Back<T> {
    pub jobs: VecDeque<T>,
    pub room: Room,
    most_consumers: usize,
    pub consumers: usize,
    pub running: usize,
    pub idle: Vec<Waker>,
    pub is_abandoned: bool,
    /// Set while someone waits for the last job to end.
    emptied: Option<CancellationToken>,
}

/// The oldest jobs. When they run out, all those at the back take their place.
#[repr(align(128))]
pub(super) struct Front<T> {
    pub jobs: VecDeque<T>,
    /// Places that the room has yet to hear of.
    pub freed: usize,
    /// A sender may be in line, so each place must go to the room at once.
    pub is_awaited: bool,
}

/// Both locks, with the room up to date.
pub(super) struct Whole<'a, T> {
    pub back: MutexGuard<'a, Back<T>>,
    pub front: MutexGuard<'a, Front<T>>,
}

impl<T> Whole<'_, T> {
    pub fn waiting(&self) -> usize {
        self.front.jobs.len() + self.back.jobs.len()
    }

    fn is_empty(&self) -> bool {
        self.back.running == 0 && self.waiting() == 0
    }

    /// The token to cancel, outside the locks, if the last job has ended.
    pub fn take_emptied(&mut self) -> Option<CancellationToken> {
        self.is_empty().then(|| self.back.emptied.take()).flatten()
    }

    /// The oldest job, and any sender to wake for its place.
    pub fn pop(&mut self) -> Option<(T, Option<Waker>)> {
        if self.front.jobs.is_empty() {
            mem::swap(&mut self.front.jobs, &mut self.back.jobs);
        }
        let (job, sender) = (self.front.jobs.pop_front()?, self.back.room.give());
        self.front.is_awaited = self.back.room.has_line();
        Some((job, sender))
    }
}

impl<T> Backlog<T> {
    pub fn new(name: String, capacity: usize, lifecycle: Handle) -> Self {
        Self {
            name,
            lifecycle,
            back: Mutex::new(Back {
                jobs: VecDeque::new(),
                room: Room::new(capacity),
                most_consumers: 1,
                consumers: 0,
                running: 0,
                idle: Vec::new(),
                is_abandoned: false,
                emptied: None,
            }),
            front: Mutex::new(Front {
                jobs: VecDeque::new(),
                freed: 0,
                is_awaited: false,
            }),
        }
    }

    pub fn whole(&self) -> Whole<'_, T> {
        let mut back = self.back.lock();
        let front = self.collect_places(&mut back);
        Whole { back, front }
    }

    fn collect_places(&self, back: &mut Back<T>) -> MutexGuard<'_, Front<T>> {
        let mut front = self.front.lock();
        back.room.add(mem::take(&mut front.freed));
        front
    }

    pub fn lifecycle(&self) -> &Handle {
        &self.lifecycle
    }

    pub fn is_closed(&self) -> bool {
        self.lifecycle.stages.has_reached(Stage::Drained)
    }

    pub fn allow_consumers(&self, limit: usize) {
        self.back.lock().most_consumers = limit;
    }

    /// Takes `job` or hands it back. `start` is given any consumer that it needs.
    #[inline]
    pub fn push(
        self: &Arc<Self>,
        job: T,
        has_place: bool,
        start: impl FnOnce(Hold, Consumer<T>),
    ) -> Result<(), TrySendError<T>> {
        let mut back = self.back.lock();
        // The report counts jobs under this lock after the queue closes, so none slips in unseen.
        if self.is_closed() {
            return Err(TrySendError::Closed(job));
        }
        let mut hold = None;
        if back.idle.is_empty() && back.consumers < back.most_consumers {
            hold = self.lifecycle.hold();
            if hold.is_none() {
                return Err(TrySendError::Closed(job));
            }
        }
        if !has_place && !back.room.take() {
            drop(self.collect_places(&mut back));
            if !back.room.take() {
                return Err(TrySendError::Full(job));
            }
        }
        back.consumers += usize::from(hold.is_some());
        back.jobs.push_back(job);
        let idle = back.idle.pop();
        drop(back);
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
            let mut whole = self.whole();
            let poll = whole.back.room.poll_take(&mut sender.number, cx.waker());
            whole.front.is_awaited |= poll.is_pending();
            poll
        })
        .await;
    }

    /// A token that is cancelled when the last job ends, unless there is no job.
    pub fn emptied(&self) -> Option<CancellationToken> {
        let mut whole = self.whole();
        (!whole.is_empty()).then(|| whole.back.emptied.get_or_insert_default().clone())
    }

    /// Lets idle consumers leave, since no more jobs can come.
    pub fn abandon(&self) {
        let mut back = self.back.lock();
        back.is_abandoned = true;
        let idle = mem::take(&mut back.idle);
        drop(back);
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
            .and_then(|number| self.backlog.back.lock().room.leave(number));
        next.into_iter().for_each(Waker::wake);
    }
}

impl<T: Send> Listed for Backlog<T> {
    fn list(&self, work: &mut Vec<(String, usize)>) {
        let whole = self.whole();
        let counts = [
            ("running", whole.back.running),
            ("waiting", whole.waiting()),
        ];
        let counts = counts.into_iter().filter(|(_, count)| *count > 0);
        work.extend(counts.map(|(how, count)| (format!("job {how} in {}", self.name), count)));
    }
}
