//! A task's turn at taking a queue's jobs.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::{iter, mem};

use tokio::task::coop;
use tokio_util::sync::CancellationToken;

use super::backlog::{Backlog, Whole};
use crate::lifecycle::Handle;
use crate::stage::{Reached, Stage};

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
    pub fn new(backlog: Arc<Backlog<T>>) -> Self {
        Self {
            draining: backlog.lifecycle().clone().reached(Stage::Draining),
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
        // Yields now and then, or a busy queue could not be cut.
        let Poll::Ready(budget) = coop::poll_proceed(cx) else {
            drop(Self::look(&self.backlog, &mut self.status, cx));
            return Poll::Pending;
        };
        let poll = match self.carry_on() {
            Some(job) => Poll::Ready(Some(job)),
            None => self.poll_whole(cx),
        };
        if poll.is_ready() {
            budget.made_progress();
        }
        poll
    }

    /// Goes from one job to the next, if that changes nothing at the back.
    #[inline]
    fn carry_on(&self) -> Option<T> {
        let mut front = (self.status == Status::Running).then(|| self.backlog.front.lock())?;
        if front.is_awaited || self.backlog.is_closed() {
            return None;
        }
        let job = front.jobs.pop_front()?;
        front.freed += 1;
        Some(job)
    }

    /// Ends the job that was running, or the wait for one.
    fn look<'a>(backlog: &'a Backlog<T>, status: &mut Status, cx: &Context<'_>) -> Whole<'a, T> {
        let mut whole = backlog.whole();
        match mem::replace(status, Status::Looking) {
            Status::Running => whole.back.running -= 1,
            Status::Idle => whole.back.idle.retain(|waker| !waker.will_wake(cx.waker())),
            Status::Looking | Status::Gone => {}
        }
        let Some(emptied) = whole.take_emptied() else {
            return whole;
        };
        drop(whole);
        emptied.cancel();
        backlog.whole()
    }

    fn poll_whole(&mut self, cx: &mut Context<'_>) -> Poll<Option<T>> {
        // The task's waker never changes, so the stage needs it only once.
        if !mem::replace(&mut self.is_watching, true) {
            let _ = Pin::new(&mut self.draining).poll(cx);
        }
        let mut whole = Self::look(&self.backlog, &mut self.status, cx);
        // The cut is coming, but takes effect only at a yield, which a job may never reach.
        if self.backlog.is_closed() {
            return Poll::Pending;
        }
        if let Some((job, sender)) = whole.pop() {
            whole.back.running += 1;
            self.status = Status::Running;
            drop(whole);
            sender.into_iter().for_each(Waker::wake);
            Poll::Ready(Some(job))
        } else if whole.back.is_abandoned || self.draining.is_reached() {
            // Under the same lock that found it empty, so that the next job starts a consumer.
            whole.back.consumers -= 1;
            self.status = Status::Gone;
            Poll::Ready(None)
        } else {
            whole.back.idle.push(cx.waker().clone());
            self.status = Status::Idle;
            Poll::Pending
        }
    }
}

impl<T> Drop for Consumer<T> {
    fn drop(&mut self) {
        if self.status == Status::Gone {
            return;
        }
        let mut whole = self.backlog.whole();
        whole.back.running -= usize::from(self.status == Status::Running);
        whole.back.consumers -= 1;
        // Dropped outside the locks, since that runs the user's code.
        let (mut undone, mut _idle) = (Vec::new(), Vec::new());
        if whole.back.consumers == 0 {
            undone.extend(iter::from_fn(|| whole.pop()));
            _idle = mem::take(&mut whole.back.idle);
        }
        let emptied = whole.take_emptied();
        drop(whole);
        emptied.iter().for_each(CancellationToken::cancel);
        let senders = undone.iter().filter_map(|(_, sender)| sender.as_ref());
        senders.for_each(Waker::wake_by_ref);
    }
}
