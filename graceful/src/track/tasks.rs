//! Handles on tracked tasks, so that the cut can cancel them.
//!
//! A task that ends touches no list, since its list may be another thread's. Each new handle
//! sweeps out a few finished ones instead, which keeps a list in proportion to its live tasks.

use std::collections::VecDeque;
use std::sync::Arc;

use slab::Slab;
use tokio::task::AbortHandle;

use crate::sync::Mutex;

/// A sweep stops after this many live tasks. Two, so that it outruns the one handle added.
const LIVE_PER_SWEEP: usize = 2;
/// Bounds the delay to any one spawn.
const MOST_PER_SWEEP: usize = 64;
/// Sweeping a shorter list would only look at tasks that other threads are still running.
const SHORTEST_SWEPT: usize = 16;

#[derive(Default)]
struct Handles {
    queue: VecDeque<AbortHandle>,
    is_cut: bool,
}

/// One thread's tasks. No other thread takes the lock before the cut.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct List(Mutex<Handles>);

impl List {
    pub fn push(&self, task: AbortHandle) {
        let mut handles = self.0.lock();
        if handles.is_cut {
            drop(handles);
            return task.abort();
        }
        let (queue, mut live) = (&mut handles.queue, 0);
        // A short list frees about one task for each spawn, whose memory the allocator reuses at
        // once.
        let pace = (LIVE_PER_SWEEP + queue.len() / MOST_PER_SWEEP).min(MOST_PER_SWEEP);
        for _ in 0..pace.min(queue.len().saturating_sub(SHORTEST_SWEPT)) {
            if let Some(oldest) = queue.pop_front().filter(|task| !task.is_finished()) {
                queue.push_back(oldest);
                live += 1;
            }
            if live == LIVE_PER_SWEEP {
                break;
            }
        }
        queue.push_back(task);
    }

    /// Empties the list, and cancels whatever is pushed later.
    fn close(&self) -> VecDeque<AbortHandle> {
        let mut handles = self.0.lock();
        handles.is_cut = true;
        std::mem::take(&mut handles.queue)
    }
}

#[derive(Default)]
struct Threads {
    lists: Slab<Arc<List>>,
    is_cut: bool,
}

#[derive(Default)]
pub(super) struct Tasks {
    threads: Mutex<Threads>,
    /// For threads that have no list, or have ended.
    pub shared: List,
}

impl Tasks {
    /// A list for the calling thread, and its key. There is none after the cut.
    pub fn attach(&self) -> Option<(usize, Arc<List>)> {
        let (mut threads, list) = (self.threads.lock(), Arc::<List>::default());
        (!threads.is_cut).then(|| (threads.lists.insert(list.clone()), list))
    }

    /// Takes over the tasks of a thread that is ending.
    pub fn detach(&self, key: usize) {
        let list = self.threads.lock().lists.try_remove(key);
        let tasks = list.iter().flat_map(|list| list.close());
        tasks
            .filter(|task| !task.is_finished())
            .for_each(|task| self.shared.push(task));
    }

    pub fn cancel(&self) {
        let lists = {
            let mut threads = self.threads.lock();
            threads.is_cut = true;
            std::mem::take(&mut threads.lists)
        };
        for list in lists.iter().map(|(_, list)| &**list).chain([&self.shared]) {
            list.close().into_iter().for_each(|task| task.abort());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_list_keeps_its_live_tasks_and_few_others() {
        let list = List::default();
        for round in 0..10_000 {
            if round % 100 == 0 {
                list.push(tokio::spawn(std::future::pending::<()>()).abort_handle());
            }
            let task = tokio::spawn(async {});
            list.push(task.abort_handle());
            task.await.unwrap();
        }
        let kept = list.close();
        assert_eq!(kept.iter().filter(|task| !task.is_finished()).count(), 100);
        assert!(kept.len() < 250, "{}", kept.len());
    }
}
