//! A thread for output or other work that may block, so that the supervisor never does.

use std::sync::mpsc;
use std::{io, thread};

use tokio::sync::oneshot;

use crate::completion::caught;

#[derive(Clone)]
pub(super) struct Outlet(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Outlet {
    pub fn open(name: &str) -> io::Result<Self> {
        let (sender, writes) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        // A subscriber may panic, as one that prints to a closed pipe does.
        let serve = || writes.into_iter().for_each(|write| drop(caught(write)));
        thread::Builder::new().name(name.to_owned()).spawn(serve)?;
        Ok(Self(sender))
    }

    pub fn send(&self, write: impl FnOnce() + Send + 'static) {
        // The thread ends only when the last sender is gone.
        let _ = self.0.send(Box::new(write));
    }

    /// Completes when all that was sent before has been written.
    pub async fn flushed(&self) {
        let (marker, passed) = oneshot::channel::<()>();
        self.send(|| drop(marker));
        let _ = passed.await;
    }
}
