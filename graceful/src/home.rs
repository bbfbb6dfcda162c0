//! Which runtime a tracked task runs on.

use std::cell::Cell;
use std::sync::OnceLock;

use tokio::runtime::{EnterGuard, Handle, RuntimeFlavor};

static APPLICATION: OnceLock<Handle> = OnceLock::new();

thread_local! {
    /// Spares a thread of the application's runtime from asking again, which touches a shared count.
    static IS_HOME: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn set(application: Handle) {
    APPLICATION.get_or_init(|| application);
}

/// Enters `main`'s runtime, if the caller has none that can be relied on to outlast the drain.
///
/// A current-thread runtime on another thread ends with whatever it was made for, as actix-web's
/// workers do. A second multi-thread runtime is someone's deliberate pool, and is left alone.
#[inline]
pub(crate) fn enter() -> Option<EnterGuard<'static>> {
    if IS_HOME.get() {
        None
    } else {
        enter_if_astray()
    }
}

#[cold]
fn enter_if_astray() -> Option<EnterGuard<'static>> {
    let application = APPLICATION.get()?;
    match Handle::try_current() {
        Ok(current) if current.id() == application.id() => {
            IS_HOME.set(true);
            None
        }
        Ok(current) if current.runtime_flavor() == RuntimeFlavor::MultiThread => None,
        _ => Some(application.enter()),
    }
}
