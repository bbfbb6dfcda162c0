//! What a deploy needs of a proxy, and what the two proxies share.

use std::net::{Ipv4Addr, SocketAddr};
use std::process::Command;

use tokio::net::TcpSocket;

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

/// A port for a proxy, which cannot pick its own.
///
/// The socket is bound but never listens, so the proxy can bind the port too,
/// and the kernel gives it to nobody else.
pub struct Port(TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}

/// Debian installs both proxies in `/usr/sbin`, which only root has on its path.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin");
    command
}
