//! The tasks that a hook spawns after the drain. They are part of the hook.

use crate::track::{Hold, Site, Tracker};

tokio::task_local! {
    static SCOPE: Scope;
}

#[derive(Clone)]
pub(crate) struct Scope(pub Tracker);

impl Scope {
    pub fn enter<F: Future>(self, future: F) -> impl Future<Output = F::Output> {
        SCOPE.scope(self, future)
    }

    pub fn enter_blocking<T>(self, job: impl FnOnce() -> T) -> T {
        SCOPE.sync_scope(self, job)
    }
}

/// Adds work to the hook that is calling, if one is and it still has time.
pub(crate) fn join(site: Site) -> Option<(Scope, Hold)> {
    let scope = SCOPE.try_with(Scope::clone).ok()?;
    let hold = scope.0.clone().hold(site)?;
    Some((scope, hold))
}
