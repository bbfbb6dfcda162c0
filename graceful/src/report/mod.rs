//! The account of a shutdown.

mod display;

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Phase, Reason};

/// What happened in a shutdown. `Display` gives the summary that is logged.
///
/// A `telemetry` hook may take `&Report`, and a test gets one from
/// [`testing::shutdown`](crate::testing::shutdown).
///
/// ```
/// fn export(report: &graceful::Report) {
///     let lost: usize = report.cut.iter().map(|work| work.count).sum();
///     println!("drain_seconds={} cut={lost}", report.drain.used.as_secs_f64());
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// What began the shutdown.
    pub reason: Reason,
    /// The time from then until the drain began.
    pub pause: Usage,
    /// The time spent waiting for tracked work.
    pub drain: Usage,
    /// The time spent in hooks after the drain.
    pub cleanup: Usage,
    /// Each hook that has had its turn, in order.
    pub hooks: Vec<HookRun>,
    /// Tracked work that was unfinished when the drain ended.
    pub cut: Vec<Tally>,
    /// The part of `cut` that had not stopped when cleanup began: a blocked thread, or a guard.
    pub stuck: Vec<Tally>,
    /// Work that came after the drain, and never ran.
    pub refused: Vec<Tally>,
    /// Endless streams that were ended cleanly, for their clients to reconnect.
    pub ended: Vec<Tally>,
    /// Failures outside the hooks: a service's, or state that was missing.
    pub failures: Vec<String>,
    /// Remarks that may explain the rest.
    pub notes: Vec<String>,
    pub(crate) main_code: u8,
    pub(crate) interrupted: bool,
    /// Whether the process had to be ended, or a destructor left behind.
    pub(crate) overran: bool,
}

impl Report {
    pub(crate) fn new(reason: Reason) -> Self {
        Self {
            reason,
            pause: Usage::default(),
            drain: Usage::default(),
            cleanup: Usage::default(),
            hooks: Vec::new(),
            cut: Vec::new(),
            stuck: Vec::new(),
            refused: Vec::new(),
            ended: Vec::new(),
            failures: Vec::new(),
            notes: Vec::new(),
            main_code: 0,
            interrupted: false,
            overran: false,
        }
    }

    /// Whether the shutdown lost nothing and nothing in it failed. What `main` returned is no part
    /// of that.
    ///
    /// ```
    /// # async fn example() {
    /// let report = graceful::testing::shutdown().await;
    /// assert!(report.is_clean(), "{report}");
    /// # }
    /// ```
    pub fn is_clean(&self) -> bool {
        self.own_code() == 0
    }

    /// The code that the process exits with: the first of these that applies.
    ///
    /// | Code | When |
    /// |---|---|
    /// | `main`'s own; 101 | `main` returned a failure; `main` panicked |
    /// | 130 | a repeated SIGINT forced the shutdown |
    /// | 1 | a hook or service failed, panicked or timed out, or state was missing |
    /// | 124 | work was cut or refused, or the process had to be ended |
    /// | 0 | otherwise |
    ///
    /// ```
    /// fn export(report: &graceful::Report) {
    ///     println!("shutdowns_total{{code=\"{}\"}} 1", report.exit_code());
    /// }
    /// ```
    pub fn exit_code(&self) -> u8 {
        if self.main_code == 0 {
            self.own_code()
        } else {
            self.main_code
        }
    }

    fn own_code(&self) -> u8 {
        if self.interrupted {
            130
        } else if !self.failures.is_empty()
            || self.hooks.iter().any(|hook| hook.outcome.is_failure())
        {
            1
        } else if self.overran || !self.cut.is_empty() || !self.refused.is_empty() {
            124
        } else {
            0
        }
    }

    /// Brings in what the program's own threads have recorded.
    pub(crate) fn with(mut self, incidents: &Incidents) -> Self {
        self.refused = Tally::list(incidents.refused.clone());
        self.ended = Tally::list(incidents.ended.clone());
        self.failures.extend_from_slice(&incidents.failures);
        self.notes.extend_from_slice(&incidents.notes);
        self.main_code = incidents.main_code;
        self.interrupted = incidents.interrupted;
        self
    }
}

/// Time used against time allowed. See [`Report`].
///
/// ```
/// fn drain_headroom(report: &graceful::Report) -> std::time::Duration {
///     report.drain.budget.saturating_sub(report.drain.used)
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// How long it took.
    pub used: Duration,
    /// How long it could have taken.
    pub budget: Duration,
}

/// Work of one name or call site. See [`Report`].
///
/// ```
/// fn show_losses(report: &graceful::Report) {
///     for graceful::Tally { name, count, .. } in &report.cut {
///         println!("lost {count} of {name}");
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Such as `task spawned at src/main.rs:20:5`.
    pub name: String,
    /// How many there were.
    pub count: usize,
}

impl Tally {
    /// Adds up the counts of each name.
    pub(crate) fn merge(work: impl IntoIterator<Item = (String, usize)>) -> Vec<Self> {
        let mut by_name = BTreeMap::new();
        for (name, count) in work {
            *by_name.entry(name).or_default() += count;
        }
        Self::list(by_name)
    }

    fn list(by_name: BTreeMap<String, usize>) -> Vec<Self> {
        by_name
            .into_iter()
            .map(|(name, count)| Self { name, count })
            .collect()
    }
}

/// One hook's turn. See [`Report`].
///
/// ```
/// fn slowest(report: &graceful::Report) -> Option<&graceful::HookRun> {
///     report.hooks.iter().max_by_key(|hook| hook.took)
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookRun {
    /// The function's name, or the one it was given.
    pub name: String,
    /// Its phase.
    pub phase: Phase,
    /// How long it was waited for.
    pub took: Duration,
    /// How it ended.
    pub outcome: Outcome,
}

/// How a hook ended. See [`Report`].
///
/// ```
/// fn any_timed_out(report: &graceful::Report) -> bool {
///     report.hooks.iter().any(|hook| hook.outcome == graceful::Outcome::TimedOut)
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It returned `()` or `Ok`.
    Done,
    /// Start-up never came as far as providing its state, so it had nothing to do.
    Skipped,
    /// It returned this error, with its causes, or its state was missing.
    Failed(String),
    /// It panicked with this message.
    Panicked(String),
    /// It had not ended by its deadline.
    TimedOut,
}

impl Outcome {
    pub(crate) fn is_failure(&self) -> bool {
        !matches!(self, Self::Done | Self::Skipped)
    }
}

/// The parts of a report that do not come from the sequence.
#[derive(Default)]
pub(crate) struct Incidents {
    pub refused: BTreeMap<String, usize>,
    pub ended: BTreeMap<String, usize>,
    pub failures: Vec<String>,
    pub notes: Vec<String>,
    pub main_code: u8,
    pub interrupted: bool,
}
