//! What a program and its supervisor share.

mod handle;

use std::pin::Pin;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub(crate) use self::handle::{Handle, tracker};
use crate::Reason;
use crate::hook::Deferrals;
use crate::report::{Incidents, Tally};
use crate::roster::Roster;
use crate::stage::{Reached, Stage, Stages};
use crate::state::{Need, State};
use crate::sync::Mutex;
use crate::testing::Delivery;
use crate::track::{Hold, Tracker};

pub(crate) struct Lifecycle {
    pub stages: Stages,
    pub work: Tracker,
    /// Cancelled after the hooks, and not drained.
    pub daemons: Tracker,
    pub roster: Roster,
    pub state: State,
    pub deferrals: Deferrals,
    pub incidents: Mutex<Incidents>,
    pub draining_token: CancellationToken,
    /// Cancelled to skip what is left of the pause and the drain.
    pub hurry: CancellationToken,
    /// When Windows began to close the console, and a token that is cancelled then.
    pub console_closed_at: OnceLock<Instant>,
    pub console_closed: CancellationToken,
    /// Cancelled if `ready` finds state missing.
    pub failed_start: CancellationToken,
    /// Where a test's shutdown leaves its report.
    pub for_test: Delivery,
    /// Each hook or worker, with what must be provided for it by `ready`.
    dependents: OnceLock<Vec<(String, Vec<Need>)>>,
    /// Whether `main` is being polled, and so may be on its way out.
    pub is_main_running: AtomicBool,
    start_up_ended: AtomicBool,
    reason: OnceLock<Reason>,
}

impl AsRef<Stages> for Lifecycle {
    #[inline]
    fn as_ref(&self) -> &Stages {
        &self.stages
    }
}

impl Lifecycle {
    fn new(work: Tracker) -> Self {
        Self {
            stages: Stages::new(),
            work,
            daemons: Tracker::new(),
            roster: Roster::default(),
            state: State::default(),
            deferrals: Deferrals::default(),
            incidents: Mutex::default(),
            draining_token: CancellationToken::new(),
            hurry: CancellationToken::new(),
            console_closed_at: OnceLock::new(),
            console_closed: CancellationToken::new(),
            failed_start: CancellationToken::new(),
            for_test: Delivery::default(),
            dependents: OnceLock::new(),
            is_main_running: AtomicBool::new(false),
            start_up_ended: AtomicBool::new(false),
            reason: OnceLock::new(),
        }
    }

    /// Completes once `stage` has been reached.
    pub fn at(&self, stage: Stage) -> Reached<&Self> {
        Reached::new(self, stage)
    }

    /// Holds the drain open, for work that names itself through the roster.
    #[inline]
    pub fn hold(&self) -> Option<Hold> {
        self.work.clone().hold_listed()
    }

    /// Brings an inert lifecycle to life. Returns false if that was done before.
    pub fn start(&self, dependents: Vec<(String, Vec<Need>)>) -> bool {
        self.dependents.set(dependents).is_ok() && self.stages.advance(Stage::Starting)
    }

    /// Polls `main` or a test's body, and keeps `is_main_running` true from its last poll on.
    pub fn poll_main<F: Future + ?Sized>(
        &self,
        main: Pin<&mut F>,
        cx: &mut Context<'_>,
    ) -> Poll<F::Output> {
        self.is_main_running.store(true, Ordering::Release);
        let poll = main.poll(cx);
        self.is_main_running
            .store(poll.is_ready(), Ordering::Release);
        poll
    }

    pub fn ready(&self) {
        let Some(dependents) = self.dependents.get() else {
            return;
        };
        if self.start_up_ended.swap(true, Ordering::Relaxed) {
            return;
        }
        let missing: Vec<_> = dependents
            .iter()
            .filter_map(|(name, needs)| Some(format!("{name} {}", self.state.lacks(needs)?)))
            .collect();
        if missing.is_empty() {
            self.stages.advance(Stage::Ready);
        } else {
            self.incidents.lock().failures.extend(missing);
            self.begin(Reason::StateMissing);
            self.failed_start.cancel();
        }
    }

    /// Whether `ready` has been called, and found nothing missing.
    #[cfg(all(feature = "systemd", unix))]
    pub fn has_started_up(&self) -> bool {
        self.start_up_ended.load(Ordering::Relaxed)
            && self.reason.get() != Some(&Reason::StateMissing)
    }

    /// Whether start-up has yet to provide something that a hook or worker needs.
    pub fn awaits_state(&self) -> bool {
        let mut dependents = self.dependents.get().into_iter().flatten();
        !self.start_up_ended.load(Ordering::Relaxed)
            && dependents.any(|(_, needs)| self.state.lacks(needs).is_some())
    }

    /// Whether a hook that lacks its state is to be skipped, rather than counted as a failure.
    pub fn excuses_missing_state(&self) -> bool {
        let ended_early = !self.start_up_ended.load(Ordering::Relaxed)
            && self.reason.get().is_some_and(Reason::is_end_of_main);
        // A failed start has named them all already.
        ended_early || self.failed_start.is_cancelled()
    }

    pub fn begin(&self, reason: Reason) {
        if self.stages.has_reached(Stage::Starting) {
            // Windows allows too little time for a pause or a drain, even one that has begun.
            if reason == Reason::ConsoleClosed {
                self.console_closed_at.get_or_init(Instant::now);
                self.console_closed.cancel();
                self.hurry.cancel();
            }
            self.reason.get_or_init(|| reason);
            self.stages.advance(Stage::Stopping);
        }
    }

    /// Completes when a shutdown begins.
    pub async fn reason(&self) -> &Reason {
        self.at(Stage::Stopping).await;
        self.reason.wait()
    }

    /// A `main` that returns at once may have been meant to wait for its workers.
    pub fn note_never_ran(&self, worker: &str) {
        if self.reason.get() == Some(&Reason::MainReturned) {
            let note = format!(
                "main returned before {worker} had run; to keep it going, \
                 end main with `graceful::draining().await`"
            );
            self.incidents.lock().notes.push(note);
        }
    }

    pub fn record_refused(&self, name: String) {
        *self.incidents.lock().refused.entry(name).or_default() += 1;
    }

    /// All the tracked work that has not ended.
    pub fn outstanding(&self) -> Vec<Tally> {
        Tally::merge(self.work.census().chain(self.roster.census()))
    }
}
