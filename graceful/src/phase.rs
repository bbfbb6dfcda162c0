//! When a hook runs.

use std::fmt;

/// The part of a shutdown in which a hook runs. Phases run in the order listed.
///
/// ```
/// use graceful::Phase;
///
/// assert!(Phase::Flush < Phase::Close);
/// assert_eq!(Phase::Flush.to_string(), "flush");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// As readiness fails, while requests are still served: deregister from discovery.
    Stopping,
    /// As intake stops, while work in flight finishes: stop a consumer.
    Draining,
    /// After the drain: write out what is buffered.
    Flush,
    /// Give up leases and locks.
    Release,
    /// Close pools and connections.
    Close,
    /// After the report is logged: export traces and metrics.
    Telemetry,
}

impl Phase {
    pub(crate) const ALL: [Self; 6] = [
        Self::Stopping,
        Self::Draining,
        Self::Flush,
        Self::Release,
        Self::Close,
        Self::Telemetry,
    ];

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Stopping => "stopping",
            Self::Draining => "draining",
            Self::Flush => "flush",
            Self::Release => "release",
            Self::Close => "close",
            Self::Telemetry => "telemetry",
        }
    }

    /// The term of the budget that pays for this phase.
    pub(crate) const fn period(self) -> Period {
        match self {
            Self::Stopping => Period::Pause,
            Self::Draining => Period::Drain,
            _ => Period::Cleanup,
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A term of the budget in which hooks run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Period {
    Pause,
    Drain,
    Cleanup,
}

impl Period {
    pub const ALL: [Self; 3] = [Self::Pause, Self::Drain, Self::Cleanup];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Drain => "drain",
            Self::Cleanup => "cleanup",
        }
    }
}
