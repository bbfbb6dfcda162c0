//! One run of the service, from its start to its exit.

use std::fs;
use std::io::PipeWriter;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use tempfile::TempDir;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::client::fetch;
use super::ending::Ending;
use super::transport::Endpoint;
use super::{DRAIN, GRACE, PAUSE, Setup};
use crate::{CEILING, Port, process};

const EVENTS: &str = "events";

pub(super) struct Service<'a> {
    pub endpoint: Endpoint,
    setup: Setup<'a>,
    pid: Pid,
    /// Owns the child, which is killed when the runtime drops this task.
    exit: JoinHandle<Result<(ExitStatus, Instant)>>,
    kill_at: Option<oneshot::Sender<Instant>>,
    /// When it was told to stop; until then, when it started.
    signalled: Instant,
    directory: TempDir,
    _port: Port,
}

impl<'a> Service<'a> {
    pub async fn start(setup: Setup<'a>) -> Result<Self> {
        Self::start_with(setup, &[], None).await
    }

    /// Returns once it is ready. `output` takes both its stdout and its stderr.
    pub async fn start_with(
        setup: Setup<'a>,
        variables: &[(&str, &str)],
        output: Option<&PipeWriter>,
    ) -> Result<Self> {
        let port = Port::reserve();
        let address = port.address();
        let directory = tempfile::tempdir()?;
        let events = directory.path().join(EVENTS);
        fs::write(&events, "")?;
        let sink = || output.map_or(Ok(Stdio::null()), |pipe| pipe.try_clone().map(Stdio::from));
        let mut command = setup.subject.command();
        command
            .env("PORT", address.port().to_string())
            .env("EVENTS", events)
            .envs(variables.iter().copied())
            .stdin(Stdio::null())
            .stdout(sink()?)
            .stderr(sink()?);
        let transport = setup.transport;
        let tls = transport.secure(directory.path(), &mut command)?;
        process::detach(&mut command, || Ok(()));
        let child = Command::from(command)
            .kill_on_drop(true)
            .spawn()
            .context("cannot start the service")?;

        let (kill_at, deadline) = oneshot::channel();
        let service = Self {
            endpoint: Endpoint {
                address,
                transport,
                tls,
            },
            setup,
            pid: Pid::from_raw(child.id().context("no process id")?.try_into()?),
            exit: tokio::spawn(supervise(child, deadline)),
            kill_at: Some(kill_at),
            signalled: Instant::now(),
            directory,
            _port: port,
        };
        timeout(CEILING, service.become_ready())
            .await
            .context("the service never became ready")??;
        Ok(service)
    }

    async fn become_ready(&self) -> Result<()> {
        while !fetch(&self.endpoint, "/readyz").await.is(200) {
            ensure!(!self.exit.is_finished(), "the service exited as it started");
            sleep(self.setup.time(10)).await;
        }
        Ok(())
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        // The runtime has one thread, so the child cannot be reaped between these two lines.
        ensure!(
            !self.exit.is_finished(),
            "the service exited before {signal}"
        );
        Ok(signal::kill(self.pid, signal)?)
    }

    pub async fn stop(&mut self) -> Result<()> {
        self.stop_with(Signal::SIGTERM).await
    }

    /// Lets what has been sent arrive, signals, and starts the grace period.
    pub async fn stop_with(&mut self, signal: Signal) -> Result<()> {
        sleep(self.setup.time(100)).await;
        self.signalled = Instant::now();
        self.signal(signal)?;
        if let Some(kill_at) = self.kill_at.take() {
            let _ = kill_at.send(self.at(GRACE));
        }
        Ok(())
    }

    /// The moment `ms` scaled milliseconds after the signal.
    pub fn at(&self, ms: u64) -> Instant {
        self.signalled + self.setup.time(ms)
    }

    pub fn is_before(&self, ms: u64) -> bool {
        Instant::now() < self.at(ms)
    }

    pub fn since_signal(&self) -> Duration {
        self.signalled.elapsed()
    }

    /// Waits until `/readyz` no longer answers 200.
    pub async fn become_unready(&self) {
        while fetch(&self.endpoint, "/readyz").await.is(200) {
            sleep(self.setup.time(5)).await;
        }
    }

    /// Waits until new connections are refused, or the drain should be over.
    pub async fn close_listener(&self) {
        sleep_until(self.at(PAUSE)).await;
        // A connection that meets the close can hear nothing, and would try again only a second later.
        let knock = || timeout(self.setup.time(50), self.endpoint.dial());
        while self.is_before(PAUSE + DRAIN) && matches!(knock().await, Ok(Ok(_))) {
            sleep(self.setup.time(5)).await;
        }
    }

    pub async fn end(self) -> Result<Ending> {
        if self.kill_at.is_some() {
            bail!("the service was never told to stop");
        }
        let (status, exited) = self.exit.await??;
        let events = fs::read_to_string(self.directory.path().join(EVENTS))?;
        Ok(Ending::new(status, exited - self.signalled, &events))
    }
}

/// Plays the platform, which kills whatever outlives its grace period.
async fn supervise(
    mut child: Child,
    deadline: oneshot::Receiver<Instant>,
) -> Result<(ExitStatus, Instant)> {
    let overdue = async {
        if let Ok(deadline) = deadline.await {
            sleep_until(deadline).await;
        }
    };
    tokio::select! {
        biased;
        _ = child.wait() => {}
        () = overdue => child.kill().await?,
    }
    Ok((child.wait().await?, Instant::now()))
}
