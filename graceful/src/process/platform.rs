//! What systemd and Kubernetes are told.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::PathBuf;

use super::outlet::Outlet;

/// Kubernetes keeps no more than this, and would keep the end rather than the start.
const TERMINATION_LOG_SIZE: usize = 4096;

/// Has a thread of its own, if there is anyone to tell, since a socket or file may block.
#[derive(Clone)]
pub(super) struct Platform(Option<Outlet>);

impl Platform {
    pub fn open() -> io::Result<Self> {
        let under_systemd = cfg!(feature = "systemd") && env::var_os("NOTIFY_SOCKET").is_some();
        let is_wanted = under_systemd || termination_log().is_some();
        is_wanted
            .then(|| Outlet::open("graceful-notify"))
            .transpose()
            .map(Self)
    }

    fn send(&self, write: impl FnOnce() + Send + 'static) {
        if let Some(outlet) = &self.0 {
            outlet.send(write);
        }
    }

    pub async fn flushed(&self) {
        if let Some(outlet) = &self.0 {
            outlet.flushed().await;
        }
    }

    /// Leaves the summary of a shutdown that was not clean.
    pub fn record(&self, summary: String) {
        self.send(move || write_termination_log(&summary));
    }

    /// Tells systemd of each stage.
    #[cfg(all(feature = "systemd", unix))]
    pub async fn notify_systemd(self) {
        use sd_notify::NotifyState::{self, Ready, Status, Stopping};

        use crate::stage::Stage;

        let notify = |state: Option<NotifyState<'static>>, status: String| {
            self.send(move || {
                let states: Vec<_> = state.into_iter().chain([Status(&status)]).collect();
                if let Err(error) = sd_notify::notify(&states) {
                    tracing::warn!(target: "graceful", %error, "cannot notify systemd");
                }
            });
        };
        let lifecycle = crate::lifecycle::Handle::PROCESS;
        lifecycle.at(Stage::Ready).await;
        if lifecycle.has_started_up() {
            notify(Some(Ready), "running".to_owned());
        }
        notify(
            Some(Stopping),
            format!("stopping: {}", lifecycle.reason().await),
        );
        lifecycle.at(Stage::Draining).await;
        notify(None, "draining".to_owned());
        lifecycle.at(Stage::Cut).await;
        notify(None, "cleaning up".to_owned());
    }
}

/// A pod can move it with `terminationMessagePath`, which the process cannot see.
fn termination_log() -> Option<PathBuf> {
    let moved = env::var_os("GRACEFUL_TERMINATION_LOG").filter(|path| !path.is_empty());
    let usual = || env::var_os("KUBERNETES_SERVICE_HOST").map(|_| "/dev/termination-log".into());
    moved.or_else(usual).map(PathBuf::from)
}

/// Leaves `summary` where `kubectl describe` shows it, if the kubelet has made a file for that.
pub(super) fn write_termination_log(summary: &str) {
    let end =
        (0..=summary.len().min(TERMINATION_LOG_SIZE)).rfind(|end| summary.is_char_boundary(*end));
    // The summary goes to stderr as well, so a failure here loses nothing.
    if let Some(path) = termination_log()
        && let Ok(mut log) = OpenOptions::new().write(true).truncate(true).open(path)
    {
        let _ = log.write_all(&summary.as_bytes()[..end.unwrap_or(0)]);
    }
}
