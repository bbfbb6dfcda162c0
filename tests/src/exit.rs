//! How a child ended, and assertions about it.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

/// A child that has ended. A failed assertion shows everything that it wrote.
pub struct Exit {
    /// Its exit code, or the signal that killed it.
    pub status: ExitStatus,
    /// All of its stdout, or all that its terminal showed.
    pub stdout: String,
    /// All of its stderr.
    pub stderr: String,
    /// The time from just before the first signal, if one was sent, until the end was seen.
    pub since_signal: Option<Duration>,
}

impl Exit {
    /// Asserts that the child exited with `code`.
    #[track_caller]
    pub fn assert_code(&self, code: i32) -> &Self {
        assert_eq!(self.status.code(), Some(code), "{self}");
        self
    }

    /// Asserts that stdout is exactly `lines`.
    #[track_caller]
    pub fn assert_lines(&self, lines: &[&str]) -> &Self {
        assert_eq!(self.stdout.lines().collect::<Vec<_>>(), lines, "{self}");
        self
    }

    /// Asserts that stdout holds each of `texts`, in that order.
    #[track_caller]
    pub fn assert_in_order(&self, texts: &[&str]) -> &Self {
        let mut rest = self.stdout.as_str();
        for text in texts {
            let Some((_, after)) = rest.split_once(text) else {
                panic!("{text:?} is missing or out of order in stdout\n{self}");
            };
            rest = after;
        }
        self
    }

    /// Asserts that stderr holds each of `texts`, in any order.
    #[track_caller]
    pub fn assert_stderr(&self, texts: &[&str]) -> &Self {
        for text in texts {
            assert!(self.stderr.contains(text), "no {text:?} in stderr\n{self}");
        }
        self
    }

    /// Asserts that the child ended less than `grace` after the first signal.
    #[track_caller]
    pub fn assert_gone_within(&self, grace: Duration) -> &Self {
        let took = self.since_signal.expect("a signal was sent");
        assert!(took < grace, "took {took:?} of {grace:?}\n{self}");
        self
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.status)?;
        write!(f, "--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}
