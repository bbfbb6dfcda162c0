//! Hooks added while the program runs.

use std::collections::BTreeMap;
use std::fmt;

use super::Hook;
use crate::lifecycle::Handle;
use crate::stage::Stage;
use crate::sync::Mutex;
use crate::{Completion, Phase};

/// Adds a hook at run time, for something just acquired.
///
/// It runs in `phase` at order 0, and shares the time that declared hooks have not claimed. If
/// that step has passed, it runs before the next phase. Outside `main` and tests it never runs.
///
/// ```
/// use graceful::Phase;
///
/// # async fn release_lease() -> std::io::Result<()> { Ok(()) }
/// # async fn example() -> std::io::Result<()> {
/// let on_exit = graceful::defer(Phase::Release, "lease", || release_lease());
/// // Later, done with the lease:
/// if on_exit.withdraw() {
///     release_lease().await?;
/// }
/// # Ok(()) }
/// ```
#[track_caller]
pub fn defer<F, Fut, Marker>(phase: Phase, name: impl Into<String>, hook: F) -> Deferred
where
    F: FnOnce() -> Fut + Send + 'static,
    Fut: Future<Output: Completion<Marker>> + 'static,
{
    Deferred::new(Hook::new(phase, name, |_| hook()))
}

/// A hook from [`defer`]. Dropping this keeps the hook.
///
/// ```
/// let goodbye = graceful::defer(graceful::Phase::Close, "goodbye", || async {});
/// assert!(goodbye.withdraw());
/// ```
pub struct Deferred {
    lifecycle: Handle,
    /// `None` if the hook was not kept.
    key: Option<Key>,
}

impl Deferred {
    fn new(hook: Hook) -> Self {
        let lifecycle = Handle::current();
        let is_live = lifecycle.stages.has_reached(Stage::Starting);
        let key = match is_live.then(|| lifecycle.deferrals.add(hook)) {
            Some(Ok(key)) => Some(key),
            Some(Err(hook)) => {
                lifecycle.record_refused(format!("hook {} deferred at {}", hook.name, hook.place));
                None
            }
            None => None,
        };
        Self { lifecycle, key }
    }

    /// Takes the hook back. Returns false if it is too late: the hook has started.
    ///
    /// ```
    /// # async fn release_lease() {}
    /// async fn step_down(on_exit: graceful::Deferred) {
    ///     if on_exit.withdraw() {
    ///         release_lease().await;
    ///     }
    /// }
    /// ```
    pub fn withdraw(self) -> bool {
        self.key
            .is_none_or(|key| self.lifecycle.deferrals.remove(key).is_some())
    }
}

impl fmt::Debug for Deferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deferred").finish_non_exhaustive()
    }
}

/// Sorts by phase, and then by age.
type Key = (Phase, u64);

#[derive(Default)]
struct Waiting {
    hooks: BTreeMap<Key, Box<Hook>>,
    added: u64,
    is_closed: bool,
}

#[derive(Default)]
pub(crate) struct Deferrals(Mutex<Waiting>);

impl Deferrals {
    /// Hands the hook back if the last step is over.
    fn add(&self, hook: Hook) -> Result<Key, Box<Hook>> {
        let (hook, mut waiting) = (Box::new(hook), self.0.lock());
        if waiting.is_closed {
            return Err(hook);
        }
        waiting.added += 1;
        let key = (hook.phase, waiting.added);
        waiting.hooks.insert(key, hook);
        Ok(key)
    }

    fn remove(&self, key: Key) -> Option<Box<Hook>> {
        self.0.lock().hooks.remove(&key)
    }

    pub fn any_in(&self, phase: Phase) -> bool {
        self.0
            .lock()
            .hooks
            .range((phase, 0)..(phase, u64::MAX))
            .next()
            .is_some()
    }

    /// Takes the hooks of `phase`.
    pub fn take(&self, phase: Phase) -> Vec<Hook> {
        let hooks = &mut self.0.lock().hooks;
        let mut taken = hooks.split_off(&(phase, 0));
        hooks.append(&mut taken.split_off(&(phase, u64::MAX)));
        taken.into_values().map(|hook| *hook).collect()
    }

    /// Accepts no more hooks.
    pub fn close(&self) {
        self.0.lock().is_closed = true;
    }

    /// Visits the hooks that are still waiting.
    pub fn for_each(&self, mut visit: impl FnMut(&Hook)) {
        self.0.lock().hooks.values().for_each(|hook| visit(hook));
    }
}
