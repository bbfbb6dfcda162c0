//! The totals of a soak.

use std::collections::BTreeMap;
use std::{fmt, fs};

use crate::checks::{self, Breach};
use crate::plan::GRACE;
use crate::run::{Lasted, Run};

#[derive(Default)]
pub struct Summary {
    /// The seeds of the runs that broke a promise.
    pub breached: Vec<u64>,
    outcomes: BTreeMap<String, usize>,
    acknowledged: usize,
    lost: usize,
    worst: Lasted,
    /// Runs whose bounds lie on both sides of grace.
    undecided: usize,
    load_averages: Vec<f64>,
}

impl Summary {
    pub fn add(&mut self, run: &Run, breaches: &[Breach]) {
        let outcome = if !breaches.is_empty() {
            self.breached.push(run.plan.seed);
            "broke a promise".to_owned()
        } else if checks::ended_before_handlers(run) {
            "killed before it had handlers, with nothing acknowledged".to_owned()
        } else if checks::was_ended_at_once(run) {
            "ended at once by a third SIGINT".to_owned()
        } else if run.lost.is_empty() {
            format!("{}, nothing lost", run.exit.status)
        } else {
            format!("{}, loss reported", run.exit.status)
        };
        *self.outcomes.entry(outcome).or_default() += 1;
        self.acknowledged += run.acknowledged.len();
        self.lost += run.lost.len();
        let Lasted { at_least, at_most } = run.lasted;
        self.worst.at_least = self.worst.at_least.max(at_least);
        self.worst.at_most = self.worst.at_most.max(at_most);
        self.undecided += usize::from(at_least < GRACE && GRACE <= at_most);
        self.load_averages.extend(load_average());
    }
}

fn load_average() -> Option<f64> {
    let text = fs::read_to_string("/proc/loadavg").ok()?;
    text.split_once(' ')?.0.parse().ok()
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (outcome, count) in &self.outcomes {
            writeln!(f, "{count:>6}  {outcome}")?;
        }
        let Self {
            lost, undecided, ..
        } = self;
        writeln!(f, "{} writes acknowledged, {lost} lost", self.acknowledged)?;
        let Lasted { at_least, at_most } = self.worst;
        writeln!(
            f,
            "slowest exit: {at_least:.3?} to {at_most:.3?}, of {GRACE:?}"
        )?;
        writeln!(
            f,
            "{undecided} exits could not be placed on either side of grace"
        )?;
        let loads = &self.load_averages;
        let mean = loads.iter().sum::<f64>() / loads.len() as f64;
        let peak = loads.iter().copied().fold(0.0, f64::max);
        write!(f, "load average: mean {mean:.1}, peak {peak:.1}")
    }
}
