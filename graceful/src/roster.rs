//! Tracked work that has a better name than its call site.

use std::sync::{Arc, Weak};

use crate::sync::Mutex;

/// The supervisor calls this and may drop it, so it must own nothing of the user's.
pub(crate) trait Listed: Send + Sync {
    /// Adds the name and count of whatever would be lost if the drain were cut now.
    fn list(&self, work: &mut Vec<(String, usize)>);
}

/// One piece of work, for as long as the name lives.
impl Listed for String {
    fn list(&self, work: &mut Vec<(String, usize)>) {
        work.push((self.clone(), 1));
    }
}

#[derive(Default)]
pub(crate) struct Roster(Mutex<Vec<Weak<dyn Listed>>>);

impl Roster {
    /// Lists `entry` until the last clone of the result is dropped.
    pub fn enlist<T: Listed + 'static>(&self, entry: T) -> Arc<T> {
        let (entry, mut entries) = (Arc::new(entry), self.0.lock());
        if entries.len() == entries.capacity() {
            entries.retain(|entry| entry.strong_count() > 0);
            // Room for as many again, so that sweeps cost a constant for each entry.
            let live = entries.len();
            entries.reserve(live);
        }
        entries.push(Arc::downgrade(&entry) as Weak<dyn Listed>);
        entry
    }

    pub fn census(&self) -> Vec<(String, usize)> {
        let (entries, mut work) = (self.0.lock().clone(), Vec::new());
        entries
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|entry| entry.list(&mut work));
        work
    }
}
