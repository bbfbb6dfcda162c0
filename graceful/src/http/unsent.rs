//! Asking the kernel whether it has sent all that was written.

use socket2::SockRef;

/// Bytes that are sent but unacknowledged do not count, so a dead peer's last GOAWAY holds nothing
/// up.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(super) fn has_unsent(socket: &SockRef<'_>) -> bool {
    use std::os::fd::AsRawFd;

    let mut count: libc::c_int = 0;
    // SAFETY: the descriptor is open, and this request writes one `c_int` through the pointer.
    let result = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCOUTQNSD as _, &raw mut count) };
    // A FIN that waits its turn counts as one.
    result == 0 && count > 1
}

#[cfg(not(target_os = "linux"))]
pub(super) fn has_unsent(_socket: &SockRef<'_>) -> bool {
    false
}
