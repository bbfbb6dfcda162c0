//! Each example, run as a real process.

#![cfg(unix)]

mod child_process;
mod quickstart;
