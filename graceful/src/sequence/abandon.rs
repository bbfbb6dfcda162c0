//! The account of a sequence that is ended before it is through.

use super::{Host, Sequence};
use crate::stage::Stage;
use crate::{Hook, Outcome};

impl<H: Host> Sequence<H> {
    /// Records why the process is being ended, and the work and hooks that are lost with it.
    pub fn abandon(&self, why: &str) {
        self.overran(why.to_owned());
        let mut report = self.report.borrow_mut();
        if !self.lifecycle.stages.has_reached(Stage::Drained) {
            report.cut = self.lifecycle.outstanding();
        }
        for hook in &mut report.hooks {
            if hook.outcome == Outcome::TimedOut && hook.took.is_zero() {
                hook.took = self.step_began.get().elapsed();
            }
        }
        let mut never_ran = |hook: &Hook| {
            let note = format!("{} hook {} never ran", hook.phase.name(), hook.name);
            report.notes.push(note);
        };
        self.steps.borrow().waiting().for_each(&mut never_ran);
        self.lifecycle.deferrals.for_each(never_ran);
    }
}
