//! A checked budget, and the hooks that it pays for.

use std::fmt::Write;

use crate::budget::{Bill, Budget, Terms};
use crate::registry::Selection;
use crate::state::Need;
use crate::text::{Escaped, Rounded};
use crate::{Hook, Phase, Report};

pub(crate) struct Plan {
    pub terms: Terms,
    /// In the order in which they run.
    pub hooks: Vec<Hook>,
}

impl Plan {
    /// The check at start-up. It sees every hook, which the compiler may not have.
    pub fn new(budget: Budget, selection: Selection, mut hooks: Vec<Hook>) -> Result<Self, String> {
        if let Some(path) = selection.unmatched() {
            return Err(format!(
                "`only` lists `{path}`, which holds no hook or worker; to take none, write `only = []`"
            ));
        }
        hooks.extend(selection.hooks());
        hooks.sort_by_key(|hook| (hook.phase, hook.order, hook.place));
        let mut claims: Vec<_> = hooks.iter().map(Hook::claim).collect();
        match budget.check(&mut claims) {
            Ok(terms) => Ok(Self { terms, hooks }),
            Err(fault) => Err(Bill::new(&budget, &claims, fault)
                .as_str()
                .trim_end()
                .to_owned()),
        }
    }

    /// Who needs what to have been provided by `ready`.
    pub fn dependents(&self) -> Vec<(String, Vec<Need>)> {
        let dependent = |hook: &Hook| {
            let mut needs = hook.needs.clone();
            // The sequence provides the report itself, when there is one.
            needs.retain(|need| hook.phase != Phase::Telemetry || *need != Need::of::<Report>());
            (
                format!(
                    "hook {} at {}:{}",
                    hook.name,
                    hook.place.file(),
                    hook.place.line()
                ),
                needs,
            )
        };
        self.hooks.iter().map(dependent).collect()
    }

    /// One line for the log.
    pub fn summary(&self) -> String {
        let Terms {
            pause,
            drain,
            cleanup,
            margin,
            grace,
            ..
        } = self.terms;
        let [pause, drain, cleanup, margin, grace] =
            [pause, drain, cleanup, margin, grace].map(Rounded);
        let mut text = format!(
            "pause {pause}, drain {drain}, cleanup {cleanup}, margin {margin}, grace {grace}"
        );
        for (position, hook) in self.hooks.iter().enumerate() {
            let lead = if position == 0 { "; hooks:" } else { "," };
            let _ = write!(text, "{lead} {} ({})", Escaped(&hook.name), hook.phase);
        }
        text
    }
}
