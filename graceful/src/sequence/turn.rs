//! One hook's turn.

use tokio::time::{Instant, sleep_until};

use super::host::{Host, Job};
use crate::completion::{caught, caught_async};
use crate::hook::Body;
use crate::hook::scope::Scope;
use crate::lifecycle::Handle;
use crate::state::Need;
use crate::track::Tracker;
use crate::{Context, Hook, HookRun, Outcome};

/// Starts `hook`, which has until its deadline or `interruption`.
pub(super) fn start<H: Host, I: Future<Output = ()>>(
    host: &H,
    hook: Hook,
    context: Context,
    interruption: I,
) -> impl Future<Output = HookRun> + use<H, I> {
    let Hook {
        name,
        phase,
        needs,
        body,
        ..
    } = hook;
    let (started, deadline, spawned) = (Instant::now(), context.deadline, Tracker::new());
    let job = job(body, needs, context, Scope(spawned.clone()));
    let running = host.start(job, deadline - started);
    async move {
        let mut outcome = Outcome::TimedOut;
        let whole = async {
            let returned = running.await;
            // A failure says more than a task of the hook's that then hangs.
            if returned.is_failure() {
                outcome = returned.clone();
            }
            spawned.finished().await;
            outcome = returned;
        };
        tokio::select! {
            biased;
            () = whole => {}
            () = sleep_until(deadline) => {}
            () = interruption => {}
        }
        spawned.cancel();
        HookRun {
            name,
            phase,
            took: started.elapsed(),
            outcome,
        }
    }
}

/// Even a hook that is skipped goes to the host, since dropping it runs the user's code.
fn job(body: Body, needs: Vec<Need>, context: Context, scope: Scope) -> Job {
    match body {
        Body::Async(hook) => Job::Async(Box::new(move || {
            Box::pin(scope.enter(async move {
                match unmet(&needs) {
                    Some(outcome) => outcome,
                    None => outcome(caught_async(async { hook(context).await }).await),
                }
            }))
        })),
        Body::Blocking(hook) => Job::Blocking(Box::new(move || {
            let run = || outcome(caught(|| hook(context)));
            scope.enter_blocking(|| unmet(&needs).unwrap_or_else(run))
        })),
    }
}

fn unmet(needs: &[Need]) -> Option<Outcome> {
    let lifecycle = Handle::current();
    let lack = lifecycle.state.lacks(needs)?;
    Some(if lifecycle.excuses_missing_state() {
        Outcome::Skipped
    } else {
        Outcome::Failed(format!("it {lack}"))
    })
}

pub(super) fn outcome(result: Result<Result<(), String>, String>) -> Outcome {
    match result {
        Ok(Ok(())) => Outcome::Done,
        Ok(Err(error)) => Outcome::Failed(error),
        Err(panic) => Outcome::Panicked(panic),
    }
}
