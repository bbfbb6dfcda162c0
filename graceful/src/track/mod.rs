//! Tracked work: what the drain waits for and the cut cancels.

mod count;
mod site;
mod tasks;

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Waker, ready};

use pin_project_lite::pin_project;
use tokio::task::{AbortHandle, JoinHandle};

use self::count::{Counts, Shard};
pub(crate) use self::site::{Kind, Site};
use self::tasks::{List, Tasks};
use crate::sync::Mutex;

#[derive(Default)]
struct Books {
    counts: Counts,
    tasks: Tasks,
    is_closed: AtomicBool,
    /// Tasks that were dropped because their runtime ended.
    stranded: Mutex<HashMap<Site, usize>>,
}

static PROCESS: LazyLock<Books> = LazyLock::new(Books::default);

/// This thread's part of the process's books.
struct Local {
    shard: Option<(usize, Arc<Shard>)>,
    list: Option<(usize, Arc<List>)>,
}

thread_local! {
    static LOCAL: Local = Local { shard: PROCESS.counts.attach(), list: PROCESS.tasks.attach() };
}

impl Drop for Local {
    fn drop(&mut self) {
        if let Some((key, _)) = self.shard {
            PROCESS.counts.detach(key);
        }
        if let Some((key, _)) = self.list {
            PROCESS.tasks.detach(key);
        }
    }
}

/// A set of tracked work. The process's own is kept by thread, and has no reference count to share.
#[derive(Clone)]
pub(crate) struct Tracker(Option<Arc<Books>>);

impl Tracker {
    pub const PROCESS: Self = Self(None);

    pub fn new() -> Self {
        Self(Some(Arc::default()))
    }

    fn books(&self) -> &Books {
        self.0.as_deref().unwrap_or_else(|| &PROCESS)
    }

    #[inline(always)]
    fn count_locally(&self, site: Site, change: isize) -> bool {
        let add = |local: &Local| {
            local
                .shard
                .as_ref()
                .is_some_and(|(_, shard)| shard.add(site, change))
        };
        self.0.is_none() && LOCAL.try_with(add).unwrap_or(false)
    }

    /// Holds the set open, unless it has finished or been closed.
    #[inline(always)]
    pub fn hold(self, site: Site) -> Option<Hold> {
        (self.count_locally(site, 1) || self.take_centrally(site)).then(|| Hold {
            tracker: self,
            site,
        })
    }

    #[cold]
    fn take_centrally(&self, site: Site) -> bool {
        self.books().counts.take(site)
    }

    #[cold]
    fn release_centrally(&self, site: Site) {
        self.books().counts.release(site);
    }

    /// Has [`Self::cancel`] cancel `task`, at once if that has been called.
    fn adopt(&self, task: AbortHandle) {
        let mut task = Some(task);
        if self.0.is_none() {
            let _ = LOCAL.try_with(|local| {
                if let Some((_, list)) = &local.list
                    && let Some(task) = task.take()
                {
                    list.push(task);
                }
            });
        }
        if let Some(task) = task {
            self.books().tasks.shared.push(task);
        }
    }

    /// Completes once no work is held. From then on, none is admitted.
    pub async fn finished(&self) {
        poll_fn(|cx| self.books().counts.poll_finished(cx)).await;
    }

    /// Admits no more work.
    pub fn close(&self) {
        self.books().counts.close();
        self.books().is_closed.store(true, Ordering::Relaxed);
    }

    /// Admits no more work, and cancels the tasks.
    pub fn cancel(&self) {
        self.close();
        self.books().tasks.cancel();
    }

    /// The work that is held, by call site.
    pub fn census(&self) -> impl Iterator<Item = (String, usize)> + use<> {
        let sites = self.books().counts.census().into_iter();
        sites.filter_map(|(site, count)| Some((site.name()?, count)))
    }

    /// Whether a task that is dropped unfinished, here and now, is lost with its runtime.
    #[cold]
    fn may_be_stranded(&self) -> bool {
        // The cut drops many tasks, and has counted them.
        !self.books().is_closed.load(Ordering::Relaxed) && is_runtime_ending()
    }

    /// The work that was lost with a runtime of the user's own.
    pub fn stranded(&self) -> Vec<(String, usize)> {
        let name = |site: Site| {
            format!(
                "{}, whose runtime ended",
                site.name().as_deref().unwrap_or("task")
            )
        };
        self.books()
            .stranded
            .lock()
            .iter()
            .map(|(site, count)| (name(*site), *count))
            .collect()
    }
}

/// One piece of tracked work, until it is dropped.
pub(crate) struct Hold {
    tracker: Tracker,
    site: Site,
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
        if !self.is_discharged && self.hold.tracker.may_be_stranded() {
            *self
                .hold
                .tracker
                .books()
                .stranded
                .lock()
                .entry(self.hold.site)
                .or_default() += 1;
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
