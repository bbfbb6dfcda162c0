//! The report as text.

use std::fmt::{self, Display, Formatter};

use super::{HookRun, Outcome, Report, Tally};
use crate::text::{Escaped, Rounded};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verdict = if self.is_clean() {
            "clean"
        } else {
            "not clean"
        };
        write!(
            f,
            "shutdown was {verdict} ({}; exit code {})",
            self.reason,
            self.exit_code()
        )?;
        let mut row = |label: &str, text: &dyn Display| write!(f, "\n  {label:<9}  {text}");
        for (label, usage) in [
            ("pause", self.pause),
            ("drain", self.drain),
            ("cleanup", self.cleanup),
        ] {
            row(
                label,
                &format_args!("{} of {}", Rounded(usage.used), Rounded(usage.budget)),
            )?;
        }
        // Trouble comes before the hooks, since some readers keep only the first lines.
        for failure in &self.failures {
            row("failed", &Escaped(failure))?;
        }
        for (label, tallies) in [
            ("cut", &self.cut),
            ("stuck", &self.stuck),
            ("refused", &self.refused),
            ("ended", &self.ended),
        ] {
            tallies.iter().try_for_each(|tally| row(label, tally))?;
        }
        for hook in &self.hooks {
            row(hook.phase.name(), hook)?;
        }
        self.notes
            .iter()
            .try_for_each(|note| row("note", &Escaped(note)))
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {}", self.count, Escaped(&self.name))
    }
}

impl Display for HookRun {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (name, took) = (Escaped(&self.name), Rounded(self.took));
        match &self.outcome {
            Outcome::Done => write!(f, "{name} took {took}"),
            Outcome::Skipped => write!(f, "{name} was skipped: start-up did not provide its state"),
            Outcome::Failed(error) => write!(f, "{name} failed after {took}: {}", Escaped(error)),
            Outcome::Panicked(message) => {
                write!(f, "{name} panicked after {took}: {}", Escaped(message))
            }
            Outcome::TimedOut => write!(f, "{name} timed out after {took}"),
        }
    }
}
