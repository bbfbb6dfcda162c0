//! What follows the drain: the last phases of hooks, the report, and the provided values.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout};
use tracing::{info, warn};

use super::{Host, Job, LONGEST_OUTPUT_WAIT, Sequence, turn};
use crate::completion::caught;
use crate::phase::Period;
use crate::{Outcome, Phase, Report, Usage};

impl<H: Host> Sequence<H> {
    pub(super) async fn clean_up(&self, cut_took: Duration) {
        let (start, terms) = (Instant::now(), self.terms);
        let mut end = self.end_of_hooks(cut_took);
        if terms.cleanup_is_cap {
            end = end.min(start + terms.cleanup);
        }
        let record_usage = || {
            self.report.borrow_mut().cleanup = Usage {
                used: start.elapsed(),
                budget: end - start,
            }
        };
        for phase in [Phase::Flush, Phase::Release, Phase::Close] {
            self.run_phase(phase, end).await;
            record_usage();
        }

        let report = Arc::new(self.report());
        // Only the user's own `provide(report)` could be in the way, and then that one will do.
        let _ = self.lifecycle.state.insert(&report);
        self.host.log(move || {
            let exit_code = report.exit_code();
            if report.is_clean() {
                info!(target: "graceful", exit_code, "{report}");
            } else {
                warn!(target: "graceful", exit_code, "{report}");
            }
        });
        // Telemetry hooks flush the subscriber, which must have the report by then.
        let unclaimed =
            (end - Instant::now()).saturating_sub(self.steps.borrow().claim(Period::Cleanup));
        self.wait_for_log(unclaimed / 2).await;

        self.run_phase(Phase::Telemetry, end).await;
        self.lifecycle.deferrals.close();
        self.run_deferred(Phase::ALL, Period::Cleanup, end).await;
        record_usage();
    }

    /// Each destructor gets half the time that is left, so one that hangs spares the log's guard.
    pub(super) async fn drop_state(&self) {
        let half_of_the_rest = || (self.last_moment() - Instant::now()) / 2;
        self.wait_for_log(half_of_the_rest()).await;
        // Daemons go first, since they may hold provided values.
        self.lifecycle.daemons.cancel();
        let _ = timeout(
            half_of_the_rest().min(self.margin().cut()),
            self.lifecycle.daemons.finished(),
        )
        .await;
        while let Some(value) = self.lifecycle.state.take_newest() {
            // Its destructor is ours, and needs no thread.
            if value.is::<Report>() {
                continue;
            }
            let (name, limit) = (
                value.type_name(),
                half_of_the_rest().max(self.margin().floor()),
            );
            let job = Job::Blocking(Box::new(|| turn::outcome(caught(|| drop(value)).map(Ok))));
            match timeout(limit, self.host.start(job, limit)).await {
                Ok(Outcome::Panicked(why)) => {
                    self.report
                        .borrow_mut()
                        .failures
                        .push(format!("dropping `{name}`: {why}"));
                }
                Ok(_) => {}
                Err(_) => self.overran(format!("dropping `{name}` did not end in time")),
            }
        }
    }

    async fn wait_for_log(&self, spare: Duration) {
        let spare = if self.log_has_stalled.get() {
            Duration::ZERO
        } else {
            spare.min(LONGEST_OUTPUT_WAIT)
        };
        let waited = timeout(spare.max(self.margin().floor()), self.host.logged()).await;
        self.log_has_stalled
            .set(waited.is_err() && (self.log_has_stalled.get() || spare == LONGEST_OUTPUT_WAIT));
    }
}
