//! Pseudo-terminals.

use std::fs::File;
use std::io;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::openpty;
use nix::sys::termios::{self, LocalFlags, SetArg};

/// Opens a pty, and returns the test's end and the child's.
pub(crate) fn open() -> io::Result<(File, File)> {
    let pty = openpty(None, None)?;
    for end in [&pty.master, &pty.slave] {
        fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    // The transcript should hold all that the child wrote, and nothing that was typed.
    let mut settings = termios::tcgetattr(&pty.slave)?;
    settings.local_flags.insert(LocalFlags::NOFLSH);
    settings.local_flags.remove(LocalFlags::ECHO);
    termios::tcsetattr(&pty.slave, SetArg::TCSANOW, &settings)?;
    Ok((pty.master.into(), pty.slave.into()))
}

/// Makes stdin the controlling terminal of the calling session leader.
#[allow(unsafe_code)]
pub(crate) fn adopt_stdin() -> io::Result<()> {
    // SAFETY: this request takes an integer and touches no memory.
    Errno::result(unsafe { libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY as _, 0) })?;
    Ok(())
}
