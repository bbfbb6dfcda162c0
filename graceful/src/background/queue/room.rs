//! A queue's free places, and the senders in line for one.
//!
//! This is a fair semaphore that lives under the queue's own lock, so a job costs no other.

use std::collections::BTreeMap;
use std::task::{Poll, Waker};

pub(super) struct Room {
    /// Zero whenever anyone is in line.
    free: usize,
    line: BTreeMap<u64, Waker>,
    numbers_issued: u64,
}

impl Room {
    pub fn new(capacity: usize) -> Self {
        Self {
            free: capacity,
            line: BTreeMap::new(),
            numbers_issued: 0,
        }
    }

    #[inline]
    pub fn take(&mut self) -> bool {
        let has_place = self.free > 0;
        self.free -= usize::from(has_place);
        has_place
    }

    pub fn has_line(&self) -> bool {
        !self.line.is_empty()
    }

    /// Counts places that were freed while nobody was in line.
    pub fn add(&mut self, places: usize) {
        self.free += places;
    }

    /// Frees a place. If a sender is in line it is now that one's, and the caller must wake it.
    #[inline]
    #[must_use]
    pub fn give(&mut self) -> Option<Waker> {
        let first = self.line.pop_first();
        self.free += usize::from(first.is_none());
        first.map(|(_, waker)| waker)
    }

    /// Takes a place, or waits in line for one under `number`.
    pub fn poll_take(&mut self, number: &mut Option<u64>, waker: &Waker) -> Poll<()> {
        if let Some(ours) = number {
            let Some(known) = self.line.get_mut(ours) else {
                *number = None;
                return Poll::Ready(());
            };
            known.clone_from(waker);
        } else if self.take() {
            return Poll::Ready(());
        } else {
            self.numbers_issued += 1;
            self.line
                .insert(*number.insert(self.numbers_issued), waker.clone());
        }
        Poll::Pending
    }

    /// Leaves the line, passing on any place that had been given.
    #[must_use]
    pub fn leave(&mut self, number: u64) -> Option<Waker> {
        if self.line.remove(&number).is_some() {
            None
        } else {
            self.give()
        }
    }
}
