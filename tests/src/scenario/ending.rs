//! Judging a run once the service has exited.

use std::fmt::Display;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use super::{Outcome, Verdict};

pub(super) const CLEANUP: [&str; 3] = ["flush", "release", "close"];

/// How a run ended, and the requirements that it has missed so far.
pub(super) struct Ending {
    status: ExitStatus,
    took: Duration,
    pub events: Vec<String>,
    notes: Vec<String>,
    missed: Vec<String>,
}

impl Ending {
    pub fn new(status: ExitStatus, took: Duration, events: &str) -> Self {
        let ending = Self {
            status,
            took,
            events: events.lines().map(str::to_owned).collect(),
            notes: Vec::new(),
            missed: Vec::new(),
        };
        ending.require(
            status.signal() != Some(libc::SIGKILL),
            "an exit within the grace period",
        )
    }

    /// Adds a measurement to the figure.
    pub fn note(mut self, note: impl Display) -> Self {
        self.notes.push(note.to_string());
        self
    }

    pub fn require(mut self, is_met: bool, wanted: impl Display) -> Self {
        if !is_met {
            self.missed.push(wanted.to_string());
        }
        self
    }

    /// Requires each of `steps` once, in this order.
    pub fn recorded(self, steps: &[&str]) -> Self {
        let seen = self
            .events
            .iter()
            .filter(|event| steps.contains(&event.as_str()));
        let is_met = seen.eq(steps);
        self.require(is_met, steps.join(" then "))
    }

    pub fn cleaned_up(self) -> Self {
        self.recorded(&CLEANUP)
    }

    pub fn succeeded(self) -> Self {
        let is_met = self.status.success();
        self.require(is_met, "exit code 0")
    }

    /// A shutdown that lost something must not pass for a good one.
    pub fn admitted_failure(self) -> Self {
        let is_met = !self.status.success();
        self.require(is_met, "an exit code other than 0")
    }

    pub fn within(self, limit: Duration) -> Self {
        let is_met = self.took < limit;
        self.require(is_met, format_args!("an exit within {limit:.2?}"))
    }

    pub fn outcome(mut self) -> Outcome {
        self.notes
            .push(format!("{} after {:.2?}", self.status, self.took));
        let verdict = if self.missed.is_empty() {
            Verdict::Pass
        } else {
            self.notes
                .push(format!("wanted {}", self.missed.join(", and ")));
            Verdict::Fail
        };
        Outcome {
            verdict,
            figure: self.notes.join("; "),
        }
    }
}
