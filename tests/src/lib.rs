//! A harness for tests that run real processes and send them real signals.
//!
//! Tests wait for what the child prints, never for a length of time.
//!
//! ```
//! use std::process::Command;
//! use graceful_tests::Process;
//!
//! let mut command = Command::new("sh");
//! command.args(["-c", "echo asking; read line; echo answered"]);
//! let mut child = Process::spawn(command);
//! child.wait_for("asking");
//! child.cue();
//! child.wait().assert_code(0).assert_lines(&["asking", "answered"]);
//! ```

mod exit;
mod process;
mod project;
pub mod scenario;
mod terminal;
mod transcript;

use std::time::Duration;

pub use exit::Exit;
pub use nix::sys::signal::Signal;
pub use process::Process;
pub use project::Project;

/// The longest that any wait lasts. Only a failing test should come near it.
pub const CEILING: Duration = Duration::from_secs(30);
