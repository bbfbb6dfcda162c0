//! The service's tests. Each has a lifecycle and a database of its own.

mod deployment;
mod fixture;
#[cfg(unix)]
mod process;
mod requests;
mod retries;
mod shutdown;
