//! HAProxy, which learns from its health check that an instance is stopping.

use std::fs;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::unix::net::UnixStream;

use graceful_tests::{Port, Process};
use tempfile::TempDir;

use crate::proxy::{self, Proxy};
use crate::wait_until;

pub struct HaProxy {
    _process: Process,
    port: Port,
    directory: TempDir,
}

impl HaProxy {
    /// `mode` is `tcp` or `http`. In neither does a failed check close an open connection.
    pub fn start(mode: &str) -> Self {
        let (port, directory) = (Port::reserve(), TempDir::new().unwrap());
        let address = port.address();
        let config = format!(
            "global
                maxconn 256
                stats socket unix@admin.sock level admin
            listen service
                bind {address}
                mode {mode}
                balance roundrobin
                retries 0
                option httpchk GET /readyz
                timeout check 30s
                timeout connect 30s
                timeout client 60s
                timeout server 60s\n"
        );
        fs::write(directory.path().join("haproxy.cfg"), config).unwrap();
        let mut command = proxy::command("haproxy");
        command
            .args(["-db", "-f", "haproxy.cfg"])
            .current_dir(&directory);
        let process = Process::spawn(command);
        let haproxy = Self {
            _process: process,
            port,
            directory,
        };
        wait_until("HAProxy takes commands", || haproxy.ask("help").is_ok());
        haproxy
    }

    fn ask(&self, command: &str) -> io::Result<String> {
        let mut admin = UnixStream::connect(self.directory.path().join("admin.sock"))?;
        admin.write_all(format!("{command}\n").as_bytes())?;
        io::read_to_string(admin)
    }

    fn statistic(&self, instance: SocketAddr, column: &str) -> String {
        let table = self.ask("show stat").unwrap();
        let name = format!("service,{instance},");
        let row = table.lines().find(|row| row.starts_with(&name)).unwrap();
        let column = table.split(',').position(|title| title == column).unwrap();
        row.split(',').nth(column).unwrap().to_owned()
    }

    #[track_caller]
    fn order(&self, command: &str, reply: &str) {
        assert_eq!(self.ask(command).unwrap().trim(), reply, "{command}");
    }
}

impl Proxy for HaProxy {
    fn address(&self) -> SocketAddr {
        self.port.address()
    }

    fn add(&mut self, instance: SocketAddr) {
        // A later instance may be given the port of one that has gone.
        self.ask(&format!("del server service/{instance}")).unwrap();
        self.order(
            &format!("add server service/{instance} {instance} check inter 100ms rise 1 fall 1"),
            "New server registered.",
        );
        self.order(&format!("enable health service/{instance}"), "");
        self.order(&format!("enable server service/{instance}"), "");
        wait_until("an instance is up", || {
            self.statistic(instance, "status") == "UP"
        });
    }

    fn on_exit(&mut self, instance: SocketAddr) {
        self.order(&format!("disable server service/{instance}"), "");
    }

    fn has_served(&self, instance: SocketAddr) -> bool {
        self.statistic(instance, "stot") != "0"
    }
}
