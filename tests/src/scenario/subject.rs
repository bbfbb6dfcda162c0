//! The program under test.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use super::Transport;

/// How to start a service. It must be the process that gets the signals, not a wrapper.
#[derive(Clone, Debug)]
pub struct Subject {
    program: OsString,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    scale: u32,
}

impl Subject {
    /// The service at `program`.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            program: program.into(),
            arguments: Vec::new(),
            variables: Vec::new(),
            scale: 1,
        }
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// Sets an environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Makes everything take `scale` times as long, so that a busy machine's delays do not count.
    /// The service must honour `TIME_SCALE`.
    #[must_use]
    pub fn slowed(mut self, scale: u32) -> Self {
        self.scale = scale;
        self
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        for inherited in ["FAULT", "FLUSH_MS", "TLS_CERT", "TLS_KEY"] {
            command.env_remove(inherited);
        }
        command
            .args(&self.arguments)
            .env("TIME_SCALE", self.scale.to_string())
            .envs(self.variables.iter().cloned());
        command
    }
}

/// What a scenario is played against.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub subject: &'a Subject,
    pub transport: Transport,
}

impl Setup<'_> {
    /// `ms` milliseconds on the subject's scale.
    pub fn time(self, ms: u64) -> Duration {
        Duration::from_millis(ms) * self.subject.scale
    }

    /// How many clients to use where `plain` would do without TLS. All their handshakes share one
    /// thread, and a client that kept the service waiting would rightly be hung up on.
    pub fn crowd(self, plain: usize) -> usize {
        match self.transport {
            Transport::Http1 | Transport::Http2 => plain,
            Transport::Http1Tls | Transport::Http2Tls => plain.min(8),
        }
    }

    /// The target that makes `route` take that long.
    pub fn lasting(self, route: &str, ms: u64) -> String {
        format!("{route}?ms={}", self.time(ms).as_millis())
    }
}
