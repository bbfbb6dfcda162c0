//! What a deploy needs of a proxy, and how one is started.

use std::net::SocketAddr;
use std::process::Command;

pub trait Proxy {
    /// Where clients connect.
    fn address(&self) -> SocketAddr;

    /// Returns once `instance` is in the rotation.
    fn add(&mut self, instance: SocketAddr);

    /// Called just after `instance` is signalled.
    fn on_stopping(&mut self, _instance: SocketAddr) {}

    /// Called once `instance` has exited.
    fn on_exit(&mut self, _instance: SocketAddr) {}

    /// Whether `instance` has been given a client's traffic. Health checks do not count.
    fn has_served(&self, instance: SocketAddr) -> bool;
}

/// Debian installs both proxies in `/usr/sbin`, which only root has on its path.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin");
    command
}
