//! One piece of tracked work, and the task that carries it.

use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use pin_project_lite::pin_project;
use tokio::task::JoinHandle;

use super::{Site, Tracker};

/// One piece of tracked work, until it is dropped.
pub(crate) struct Hold {
    pub(super) tracker: Tracker,
    pub(super) site: Site,
}

impl Hold {
    /// Passes the hold to a task, which the cut can cancel.
    #[inline]
    #[track_caller]
    pub fn spawn<F>(self, future: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let tracker = self.tracker.clone();
        let task = tokio::spawn(Held {
            future,
            duty: Duty::new(self),
        });
        tracker.adopt(task.abort_handle());
        task
    }

    /// Passes the hold to a blocking job, which the cut can cancel only until it starts.
    #[track_caller]
    pub fn spawn_blocking<F, T>(self, job: F) -> JoinHandle<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let tracker = self.tracker.clone();
        // A tuple, so that a job which never starts is also dropped before its hold.
        let held = (job, Duty::new(self));
        let task = tokio::task::spawn_blocking(move || {
            let (job, mut duty) = { held };
            duty.discharge();
            job()
        });
        tracker.adopt(task.abort_handle());
        task
    }
}

impl Drop for Hold {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.tracker.count_locally(self.site, -1) {
            self.tracker.release_centrally(self.site);
        }
    }
}

/// A task's hold, which notices if the task is lost.
struct Duty {
    hold: Hold,
    is_discharged: bool,
}

impl Duty {
    fn new(hold: Hold) -> Self {
        Self {
            hold,
            is_discharged: false,
        }
    }

    fn discharge(&mut self) {
        self.is_discharged = true;
    }
}

impl Drop for Duty {
    #[inline]
    fn drop(&mut self) {
        let Hold { tracker, site } = &self.hold;
        // The cut drops many tasks, and has counted them.
        if !self.is_discharged && !tracker.is_closed() && is_runtime_ending() {
            tracker.record_stranded(*site);
        }
    }
}

/// Tells the end of a runtime from an abort: only then is a new task cancelled on the spot.
#[cold]
fn is_runtime_ending() -> bool {
    tokio::runtime::Handle::try_current().is_ok_and(|runtime| {
        let mut probe = tokio::task::coop::unconstrained(runtime.spawn(async {}));
        matches!(
            Pin::new(&mut probe).poll(&mut Context::from_waker(Waker::noop())),
            Poll::Ready(Err(_))
        )
    })
}

pin_project! {
    /// Fields drop in order, so the future's destructors are part of the work.
    struct Held<F> {
        #[pin]
        future: F,
        duty: Duty,
    }
}

impl<F: Future> Future for Held<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let output = ready!(this.future.poll(cx));
        this.duty.discharge();
        Poll::Ready(output)
    }
}
