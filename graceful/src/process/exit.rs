//! The one place where the process is ended.

/// Exits at once. C exit handlers and the flush of stdout could block, so they are skipped.
#[allow(unsafe_code)]
pub(super) fn immediately(code: u8) -> ! {
    // SAFETY: `_exit` has no preconditions, and the standard library has no call like it.
    unsafe { libc::_exit(code.into()) }
}
