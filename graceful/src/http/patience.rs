//! How long a connection with no request in flight is kept.
//!
//! There is one timer, and it is set again only when it fires or the deadline comes nearer. So a
//! request costs a reading of the clock, and never touches the runtime's timers.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::time::{Instant, Sleep};

use super::settings::Timeouts;
use super::traffic::Traffic;
use crate::lifecycle::Handle;
use crate::stage::{Reached, Stage};

pub(super) struct Patience<'a> {
    pub traffic: &'a Arc<Traffic>,
    timeouts: &'a Timeouts,
    timer: Pin<&'a mut Sleep>,
    is_armed: bool,
    last_byte: Instant,
    /// When the request head, handshake or preface that we are waiting for began.
    head_began: Option<Instant>,
    /// The stage that our task is to be woken for. Its waker never changes, so it is given once.
    alarm: Option<(Stage, Reached<Handle>)>,
    /// Whether the peer has been told to go for being idle.
    is_dismissed: bool,
    /// Whether several streams were in flight at the last look.
    pub is_crowded: bool,
}

impl<'a> Patience<'a> {
    pub fn new(
        traffic: &'a Arc<Traffic>,
        timeouts: &'a Timeouts,
        timer: Pin<&'a mut Sleep>,
    ) -> Self {
        let now = Instant::now();
        Self {
            traffic,
            timeouts,
            timer,
            is_armed: false,
            last_byte: now,
            head_began: Some(now),
            alarm: None,
            is_dismissed: false,
            is_crowded: false,
        }
    }

    /// From now on, waits only as long as in a drain.
    pub fn dismiss(&mut self) {
        self.is_dismissed = true;
    }

    /// Whether `stage` has been reached. If not, the task will be woken when it is.
    #[inline]
    pub fn watch_for(&mut self, stage: Stage, cx: &mut Context<'_>) -> bool {
        let lifecycle = self.traffic.lifecycle();
        if lifecycle.stages.has_reached(stage) {
            return true;
        }
        let will_ring = |set: Stage| set <= stage && !lifecycle.stages.has_reached(set);
        if self.alarm.as_ref().is_some_and(|(set, _)| will_ring(*set)) {
            return false;
        }
        let (_, alarm) = self.alarm.insert((stage, lifecycle.clone().reached(stage)));
        Pin::new(alarm).poll(cx).is_ready()
    }

    /// Call after each poll of the connection. Ready when it has been quiet for too long.
    #[inline]
    pub fn poll_spent(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let is_leaving = self.is_dismissed || self.watch_for(Stage::Draining, cx);
        let (flags, load) = (
            &self.traffic.flags,
            self.traffic.load(is_leaving.then(|| cx.waker())),
        );
        self.is_crowded = load.in_flight > 1;
        let (read, wrote) = (flags.read.take(), flags.wrote.take());
        if read || wrote || load.any_ended {
            self.last_byte = Instant::now();
        }
        if load.is_busy || load.any_ended || (read && flags.is_http2.get()) {
            self.head_began = None;
        } else if read {
            self.head_began.get_or_insert(self.last_byte);
        }
        loop {
            let deadline = match (load.is_busy, is_leaving) {
                (true, true) => return Poll::Pending,
                // A stream can end with no wake-up for us, so look again later.
                (true, false) if self.is_armed && !self.timer.is_elapsed() => return Poll::Pending,
                (true, false) => Instant::now() + self.timeouts.idle.max(self.timeouts.linger),
                (false, _) => self.deadline(is_leaving),
            };
            let has_fired = self.is_armed && self.timer.is_elapsed();
            if self.is_armed && !has_fired && self.timer.deadline() <= deadline {
                return Poll::Pending;
            }
            if deadline <= Instant::now() {
                return if load.is_busy {
                    Poll::Pending
                } else {
                    Poll::Ready(())
                };
            }
            self.timer.as_mut().reset(deadline);
            self.is_armed = true;
            // Unconstrained, since a spent budget would leave the timer without our waker.
            ready!(Pin::new(&mut tokio::task::coop::unconstrained(self.timer.as_mut())).poll(cx));
        }
    }

    fn deadline(&self, is_leaving: bool) -> Instant {
        let Timeouts {
            linger,
            header_read,
            idle,
            ..
        } = *self.timeouts;
        let usual = self
            .head_began
            .map_or(self.last_byte + idle, |began| began + header_read);
        if is_leaving {
            usual.min(self.last_byte + linger)
        } else {
            usual
        }
    }
}
