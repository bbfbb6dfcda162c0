//! The shutdown itself, from the first signal to the last destructor.
//!
//! It runs none of the user's code: that goes to its [`Host`]. Every wait has a deadline.

mod abandon;
mod allowance;
mod cleanup;
mod grace;
mod host;
#[cfg(test)]
mod host_tests;
mod margin;
mod progress;
mod steps;
#[cfg(test)]
mod tests;
mod turn;

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};
use tracing::{info, warn};

pub(crate) use self::host::{Host, Job, LocalFuture};
pub(crate) use self::margin::Margin;
use self::steps::Steps;
use crate::budget::Terms;
use crate::lifecycle::Handle;
use crate::plan::Plan;
use crate::stage::Stage;
use crate::{Phase, Reason, Report, Signal, Tally, Usage};

/// What `main`'s body is called in the report.
pub(crate) const MAIN: &str = "main";
/// A subscriber or pipe that takes longer than this has stalled.
pub(crate) const LONGEST_OUTPUT_WAIT: Duration = Duration::from_secs(1);

pub(crate) struct Sequence<H> {
    pub host: H,
    lifecycle: Handle,
    terms: Terms,
    reason: Reason,
    began: Instant,
    steps: RefCell<Steps>,
    step_began: Cell<Instant>,
    /// Kept current, so that a forced exit can tell how far things came.
    report: RefCell<Report>,
    log_has_stalled: Cell<bool>,
}

impl<H: Host> Sequence<H> {
    /// Completes when a shutdown begins.
    pub async fn begun(host: H, lifecycle: Handle, plan: Plan) -> Self {
        let Plan { terms, hooks, .. } = plan;
        let reason = lifecycle.reason().await.clone();
        Self {
            host,
            lifecycle,
            terms,
            began: Instant::now(),
            steps: RefCell::new(Steps::new(hooks)),
            step_began: Cell::new(Instant::now()),
            report: RefCell::new(Report::new(reason.clone())),
            reason,
            log_has_stalled: Cell::new(false),
        }
    }

    /// The report so far.
    pub fn report(&self) -> Report {
        self.report
            .borrow()
            .clone()
            .with(&self.lifecycle.incidents.lock())
    }

    /// Records that something was left behind for want of time.
    pub fn overran(&self, note: String) {
        let mut report = self.report.borrow_mut();
        report.overran = true;
        report.notes.push(note);
    }

    /// Must be polled in a `LocalSet`.
    pub async fn run(&self) {
        self.pause().await;
        self.drain().await;
        let cut_took = self.cut().await;
        self.clean_up(cut_took).await;
        self.drop_state().await;
    }

    async fn pause(&self) {
        let is_skipped = match &self.reason {
            Reason::Signal(Signal::Int) => self.host.is_interactive(),
            reason => reason.is_end_of_main() || *reason == Reason::StateMissing,
        };
        let (reason, budget) = (self.reason.clone(), self.terms.pause);
        let pause = if is_skipped { Duration::ZERO } else { budget };
        self.host
            .log(move || info!(target: "graceful", %reason, ?pause, "stopping"));
        self.run_phase(Phase::Stopping, self.began + budget).await;
        if !pause.is_zero() {
            self.lifecycle
                .hurry
                .run_until_cancelled(sleep_until(self.began + pause))
                .await;
        }
        self.report.borrow_mut().pause = Usage {
            used: self.began.elapsed(),
            budget,
        };
    }

    async fn drain(&self) {
        let (start, budget) = (Instant::now(), self.terms.drain);
        let deadline = start.min(self.began + self.terms.pause) + budget;
        self.lifecycle.stages.advance(Stage::Draining);
        self.lifecycle.draining_token.cancel();
        self.host
            .log(move || info!(target: "graceful", limit = ?budget, "draining"));
        let drained = async {
            self.run_phase(Phase::Draining, deadline).await;
            tokio::select! {
                biased;
                () = self.lifecycle.work.finished() => {}
                () = self.lifecycle.hurry.cancelled() => {}
                () = sleep_until(deadline) => {}
            }
        };
        tokio::select! {
            biased;
            () = drained => {}
            () = self.show_progress(deadline), if self.host.is_interactive() => {}
        }
        self.report.borrow_mut().drain = Usage {
            used: start.elapsed(),
            budget,
        };
    }

    /// Stops whatever the drain left, and returns how long that took.
    async fn cut(&self) -> Duration {
        let (start, lifecycle) = (Instant::now(), &self.lifecycle);
        lifecycle.work.close();
        lifecycle.stages.advance(Stage::Drained);
        let mut cut = lifecycle.outstanding();
        cut.extend(Tally::merge(lifecycle.work.stranded()));
        // Before the wait, during which the process may be ended.
        self.report.borrow_mut().cut = cut.clone();
        lifecycle.stages.advance(Stage::Cut);
        lifecycle.work.cancel();
        let limit = self.margin().cut();
        let _ = timeout(
            limit.saturating_sub(start.elapsed()),
            lifecycle.work.finished(),
        )
        .await;

        let mut report = self.report.borrow_mut();
        let (took, count) = (
            report.drain.used,
            cut.iter().map(|work| work.count).sum::<usize>(),
        );
        self.host.log(move || match count {
            0 => info!(target: "graceful", ?took, "drained"),
            _ => warn!(target: "graceful", ?took, count, "the drain ended with work unfinished"),
        });
        report.notes.extend(self.advice(&cut).map(str::to_owned));
        report.stuck = lifecycle.outstanding();
        start.elapsed().min(limit)
    }

    /// What would have spared the work that was cut.
    fn advice(&self, cut: &[Tally]) -> Option<&'static str> {
        if cut.is_empty() || self.lifecycle.hurry.is_cancelled() {
            return None;
        }
        let main_was_cut = cut.iter().any(|work| work.name == MAIN);
        Some(if main_was_cut && self.lifecycle.awaits_state() {
            "main was cut before `graceful::ready()`, with state yet to provide; provide it \
            before the slow part of start-up, or take it as `Option<&T>`"
        } else if main_was_cut {
            "main used up the drain; unless it was waiting for other work that was cut, make it \
            return at `graceful::draining()`"
        } else if self.reason == Reason::MainReturned {
            "main returned, which left its work only the drain; to give it longer, await its \
            `JoinHandle` or `Queue::idle()` in main"
        } else {
            return None;
        })
    }
}
