//! Running the hooks of a phase, step by step.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::task::{JoinSet, coop};
use tokio::time::Instant;
use tracing::{error, info};

use super::allowance::Allowance;
use super::{Host, Sequence, turn};
use crate::budget::Claimed;
use crate::phase::Period;
use crate::{Context, Hook, HookRun, Outcome, Phase};

#[derive(Default)]
struct Step {
    hooks: Vec<Hook>,
    claim: Duration,
}

/// The declared hooks that have yet to run.
pub(super) struct Steps {
    hooks: VecDeque<Hook>,
    /// What they claim, by [`Period`].
    claims: [Duration; 3],
}

fn claimed(sorted: &[Hook]) -> Claimed {
    Claimed::sum(&sorted.iter().map(Hook::claim).collect::<Vec<_>>())
}

impl Steps {
    pub fn new(sorted: Vec<Hook>) -> Self {
        let claimed = claimed(&sorted);
        Self {
            claims: Period::ALL.map(|period| claimed.of(period)),
            hooks: sorted.into(),
        }
    }

    pub fn claim(&self, period: Period) -> Duration {
        self.claims[period as usize]
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Hook> {
        self.hooks.iter()
    }

    /// The next step of `phase`, unless its order is above `highest`.
    fn take(&mut self, phase: Phase, highest: i32) -> Option<Step> {
        let first = self
            .hooks
            .front()
            .filter(|hook| hook.phase == phase && hook.order <= highest)?;
        let step = (phase, first.order);
        let size = self
            .hooks
            .partition_point(|hook| (hook.phase, hook.order) == step);
        let hooks: Vec<_> = self.hooks.drain(..size).collect();
        let claim = claimed(&hooks).of(phase.period());
        self.claims[phase.period() as usize] -= claim;
        Some(Step { hooks, claim })
    }
}

impl<H: Host> Sequence<H> {
    /// Runs the hooks of `phase`. Its period lasts until `end`.
    pub(super) async fn run_phase(&self, phase: Phase, end: Instant) {
        let take = |highest| self.steps.borrow_mut().take(phase, highest);
        self.run_deferred(
            Phase::ALL.into_iter().filter(|earlier| *earlier < phase),
            phase.period(),
            end,
        )
        .await;
        while let Some(step) = take(-1) {
            self.run_step(step, phase.period(), end).await;
        }
        let mut step = take(0).unwrap_or_default();
        step.hooks.extend(self.lifecycle.deferrals.take(phase));
        self.run_step(step, phase.period(), end).await;
        while let Some(step) = take(i32::MAX) {
            self.run_step(step, phase.period(), end).await;
        }
    }

    /// Runs the hooks that were deferred to `phases` after their step had begun.
    pub(super) async fn run_deferred(
        &self,
        phases: impl IntoIterator<Item = Phase>,
        period: Period,
        end: Instant,
    ) {
        for phase in phases {
            let step = Step {
                hooks: self.lifecycle.deferrals.take(phase),
                claim: Duration::ZERO,
            };
            self.run_step(step, period, end).await;
        }
    }

    fn allowance(&self, step: &Step, period: Period, end: Instant) -> Allowance {
        let floor = self.margin().floor();
        let is_deferred_to =
            |phase: &&Phase| phase.period() == period && self.lifecycle.deferrals.any_in(**phase);
        let deferred: Duration = Phase::ALL
            .iter()
            .filter(is_deferred_to)
            .map(|_| floor)
            .sum();
        let claim = if step.claim.is_zero() {
            floor
        } else {
            step.claim
        };
        let later = self.steps.borrow().claim(period) + deferred;
        let end = end.min(self.end_of_hooks(self.margin().cut()));
        Allowance::new(claim, later, end - Instant::now(), self.margin())
    }

    async fn run_step(&self, step: Step, period: Period, end: Instant) {
        if step.hooks.is_empty() {
            return;
        }
        let allowance = self.allowance(&step, period, end);
        let (first, was_cut) = {
            let report = self.report.borrow();
            (report.hooks.len(), !report.cut.is_empty())
        };
        self.step_began.set(Instant::now());
        let mut turns = JoinSet::new();
        for (position, hook) in step.hooks.into_iter().enumerate() {
            // What the report says if the process is ended during this turn.
            let unfinished = HookRun {
                name: hook.name.clone(),
                phase: hook.phase,
                took: Duration::ZERO,
                outcome: Outcome::TimedOut,
            };
            self.report.borrow_mut().hooks.push(unfinished);
            let deadline = Instant::now() + allowance.limit(hook.timeout);
            let context = Context {
                reason: self.reason.clone(),
                deadline,
                was_cut,
            };
            let turn = turn::start(&self.host, hook, context, self.interruption(period));
            turns.spawn_local(async move { (first + position, turn.await) });
            // Starting thousands of threads must not keep the forced exit waiting.
            coop::consume_budget().await;
        }
        let mut any_abandoned = false;
        while let Some(turn) = turns.join_next().await {
            let Ok((position, run)) = turn else { continue };
            any_abandoned |= run.outcome == Outcome::TimedOut;
            self.report.borrow_mut().hooks[position] = run.clone();
            self.host.log(move || {
                let (phase, took) = (run.phase.name(), run.took);
                if run.outcome.is_failure() {
                    error!(target: "graceful", phase, ?took, "hook {run}");
                } else {
                    info!(target: "graceful", phase, ?took, "hook {run}");
                }
            });
        }
        if any_abandoned {
            self.host.recover();
        }
    }
}
