//! nginx, which has no active health check: instances come and go by reload.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;

use graceful_tests::{Port, Process, Signal};
use tempfile::TempDir;

use crate::proxy::{self, Proxy};
use crate::wait_until;

pub struct Nginx {
    process: Process,
    port: Port,
    directory: TempDir,
    instances: Vec<SocketAddr>,
}

impl Nginx {
    pub fn start() -> Self {
        let (port, directory) = (Port::reserve(), TempDir::new().unwrap());
        configure(directory.path(), port.address(), &[]);
        // If the trial is interrupted, SIGKILL would end the master and leave its worker.
        let mut command = proxy::command("setpriv");
        command
            .args(["--pdeathsig", "TERM", "nginx"])
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(directory.path());
        let process = Process::spawn(command);
        // It listens before it catches SIGHUP, so the port says too little.
        process.wait_for("start worker process");
        Self {
            process,
            port,
            directory,
            instances: Vec::new(),
        }
    }

    /// Returns once the worker with the old configuration has stopped accepting.
    fn reload(&mut self) {
        let before = self.retired_workers();
        configure(self.directory.path(), self.address(), &self.instances);
        self.process.signal(Signal::SIGHUP);
        wait_until("nginx has reloaded", || self.retired_workers() > before);
    }

    fn retired_workers(&self) -> usize {
        self.log("error.log")
            .matches("gracefully shutting down")
            .count()
    }

    fn log(&self, name: &str) -> String {
        fs::read_to_string(self.directory.path().join(name)).unwrap()
    }
}

impl Proxy for Nginx {
    fn address(&self) -> SocketAddr {
        self.port.address()
    }

    fn add(&mut self, instance: SocketAddr) {
        self.instances.push(instance);
        self.reload();
    }

    fn on_stopping(&mut self, instance: SocketAddr) {
        self.instances.retain(|other| *other != instance);
        self.reload();
    }

    fn has_served(&self, instance: SocketAddr) -> bool {
        self.log("access.log")
            .contains(&format!("{instance} 201\n"))
    }
}

fn configure(directory: &Path, address: SocketAddr, instances: &[SocketAddr]) {
    let servers: String = instances
        .iter()
        .map(|instance| format!("server {instance} max_fails=0;"))
        .collect();
    let config = format!(
        "daemon off;
        pid nginx.pid;
        error_log stderr notice;
        error_log error.log notice;
        events {{}}
        http {{
            log_format served '$upstream_addr $status';
            access_log access.log served;
            client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
            uwsgi_temp_path temp; scgi_temp_path temp;
            upstream service {{
                server {address} down; # an upstream may not be empty
                {servers}
                keepalive 64;
            }}
            server {{
                listen {address};
                keepalive_timeout 0; # a reload closes idle client connections without notice
                location / {{
                    proxy_pass http://service;
                    proxy_http_version 1.1;
                    proxy_set_header Connection '';
                    proxy_next_upstream off;
                }}
            }}
        }}"
    );
    fs::write(directory.join("nginx.conf"), config).unwrap();
}
