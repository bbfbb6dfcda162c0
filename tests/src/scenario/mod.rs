//! Shutdown scenarios that judge any HTTP service from the outside, over loopback.
//!
//! ```no_run
//! use graceful_tests::scenario::{self, Subject};
//!
//! let subject = Subject::new("target/debug/service");
//! for scenario in scenario::ALL {
//!     for &transport in scenario.transports {
//!         println!("{} over {transport}: {}", scenario.name, scenario.run(&subject, transport));
//!     }
//! }
//! ```
//!
//! # What the service must do
//!
//! On SIGTERM or SIGINT it goes on serving for 500 ms, drains for at most 2 s, and has 1 s for
//! three steps, which record `flush`, `release` and `close`. It is killed 4 s after the signal.
//! It exits with 0 only if nothing was cut and no step failed.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `PORT` | listen here on 127.0.0.1, with `SO_REUSEADDR` |
//! | `EVENTS` | record events by appending them to this file, one a line |
//! | `TLS_CERT`, `TLS_KEY` | if set, serve TLS from these PEM files |
//! | `FAULT` | `hang_flush`, `block_flush`, `panic_flush` or `error_flush`: how the flush goes wrong |
//! | `FLUSH_MS` | how long the flush goes on after recording itself |
//! | `TIME_SCALE` | multiplies the budget above; only needed for [`Subject::slowed`] |
//!
//! | Route | Behaviour |
//! |---|---|
//! | `/readyz` | 200 until the signal, and then 503 |
//! | `/work?ms=N` | `GET` or `POST`: sleeps, records `work-done` unless N is 0, and answers |
//! | `/detach?ms=N` | answers at once; a task sleeps and records `detached-done` |
//! | `/block?ms=N` | holds an executor thread |
//! | `/blocking?ms=N` | answers at once, leaving a job on the blocking pool |
//! | `/sse` | an event every 100 ms, without end |
//! | `/ws` | a WebSocket that echoes; optional |

mod client;
mod connections;
mod ending;
mod faults;
mod requests;
mod service;
mod streams;
mod subject;
mod transport;
mod valve;

use std::fmt;

use anyhow::{Context, Result};
use futures_util::future::LocalBoxFuture;
use tokio::{runtime, time::timeout};

use subject::Setup;
pub use subject::Subject;
pub use transport::Transport;

use crate::CEILING;

/// The service's budget, in milliseconds before scaling.
const PAUSE: u64 = 500;
const DRAIN: u64 = 2000;
const GRACE: u64 = 4000;
/// Work of this length cannot finish in any shutdown.
const TOO_LONG: u64 = 10_000;

/// One situation in which a service is told to stop.
#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    /// A short name in snake case.
    pub name: &'static str,
    /// The transports over which it shows something different. HTTP/1.1 is always the first.
    pub transports: &'static [Transport],
    play: fn(Setup<'_>) -> LocalBoxFuture<'_, Result<Outcome>>,
}

const EVERY: &[Transport] = &Transport::ALL;
const HTTP1: &[Transport] = &[Transport::Http1, Transport::Http1Tls];
const ONE: &[Transport] = &[Transport::Http1];

macro_rules! scenarios {
    ($($module:ident::$name:ident over $transports:ident,)*) => {
        &[$(Scenario {
            name: stringify!($name),
            transports: $transports,
            play: |setup| Box::pin($module::$name(setup)),
        }),*]
    };
}

/// Every scenario.
///
/// `accept_queue` races clients against the closing of the listener. The kernel resets a
/// connection that completes between the last `accept` and `close`, so any service may fail it
/// now and then. `accept_queue_stalled` shows the same fault without the race.
pub const ALL: &[Scenario] = scenarios![
    requests::in_flight over EVERY,
    requests::readiness over EVERY,
    connections::idle_keep_alive over EVERY,
    connections::busy_keep_alive over EVERY,
    requests::late_request over EVERY,
    requests::half_sent_head over EVERY,
    requests::half_sent_head_reused over HTTP1,
    connections::silent_connection over EVERY,
    connections::accept_queue over EVERY,
    connections::accept_queue_stalled over EVERY,
    streams::sse over EVERY,
    streams::websocket over HTTP1,
    requests::detached_task over ONE,
    requests::slow_request over EVERY,
    faults::blocked_executor over ONE,
    faults::long_blocking_job over ONE,
    faults::hang_flush over ONE,
    faults::block_flush over ONE,
    faults::panic_flush over ONE,
    faults::error_flush over ONE,
    faults::second_sigint over ONE,
    faults::stderr_closed over ONE,
    faults::stderr_full over ONE,
];

impl Scenario {
    /// Starts the service, plays the scenario, and leaves no process behind.
    ///
    /// Whatever the service does, this returns an outcome. It blocks, on a runtime of its own;
    /// any number of threads may call it at once.
    pub fn run(&self, subject: &Subject, transport: Transport) -> Outcome {
        let setup = Setup { subject, transport };
        let attempt = || {
            let runtime = runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            let limit = CEILING + setup.time(4 * GRACE);
            let played = runtime.block_on(async { timeout(limit, (self.play)(setup)).await });
            played.context("the scenario never ended")?
        };
        attempt().unwrap_or_else(|error| Outcome {
            verdict: Verdict::Fail,
            figure: format!("{error:#}"),
        })
    }
}

/// How a service fared in a scenario.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Whether it did all that was required.
    pub verdict: Verdict,
    /// What was measured, on one line.
    pub figure: String,
}

/// The judgement in an [`Outcome`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every requirement was met.
    Pass,
    /// One was not, or the scenario could not be played.
    Fail,
    /// The service lacks an optional route.
    Skip,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "FAIL",
            Self::Skip => "skip",
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.verdict, self.figure)
    }
}
