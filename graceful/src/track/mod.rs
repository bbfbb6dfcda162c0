//! Tracked work: what the drain waits for and the cut cancels.

mod count;
mod hold;
mod site;
mod tasks;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use tokio::task::AbortHandle;

use self::count::{Counts, Shard};
pub(crate) use self::hold::Hold;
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

    /// [`Self::hold`], for work that the report does not name by its call site.
    #[inline]
    pub fn hold_listed(self) -> Option<Hold> {
        self.hold(Site::caller(Kind::Listed))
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

    fn is_closed(&self) -> bool {
        self.books().is_closed.load(Ordering::Relaxed)
    }

    #[cold]
    fn record_stranded(&self, site: Site) {
        *self.books().stranded.lock().entry(site).or_default() += 1;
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
