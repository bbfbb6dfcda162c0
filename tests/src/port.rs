//! A port for a program that cannot pick its own.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpSocket;

/// A loopback port that was free.
///
/// Linux lets a program share a port with a socket that does not listen, and gives that port to
/// nobody else meanwhile. So there, one is kept bound until this is dropped.
pub struct Port {
    address: SocketAddr,
    _socket: Option<TcpSocket>,
}

impl Port {
    /// Asks the kernel for one.
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        Self {
            address: socket.local_addr().unwrap(),
            _socket: cfg!(target_os = "linux").then_some(socket),
        }
    }

    /// Where the program is to listen.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}
