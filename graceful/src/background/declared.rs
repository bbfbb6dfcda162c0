//! Workers that the attribute declares, which start once their state is there.

use std::panic::{Location, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::Worker;
use super::periodic::schedule;
use crate::lifecycle::Handle;
use crate::stage::Stage;
use crate::state::{Dependent, Need};

/// A call to [`every`](super::every) that is yet to be made.
#[doc(hidden)]
#[allow(missing_debug_implementations)]
pub struct Declaration {
    pub(crate) name: &'static str,
    pub(crate) place: &'static Location<'static>,
    pub(crate) period: Duration,
    pub(crate) needs: Vec<Need>,
    start: Option<Box<dyn FnOnce() -> Worker + Send>>,
}

impl Declaration {
    #[track_caller]
    pub fn new<Fut>(
        name: &'static str,
        period: Duration,
        immediately: bool,
        mut run: impl FnMut() -> Fut + Send + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<(), String>> + Send + 'static,
    {
        Self::of(name, period, immediately, move |_| run())
    }

    /// A worker that is not async.
    #[track_caller]
    pub fn blocking(
        name: &'static str,
        period: Duration,
        immediately: bool,
        run: impl FnOnce() -> Result<(), String> + Copy + Send + 'static,
    ) -> Self {
        Self::of(name, period, immediately, move |running| {
            run_blocking(running, run)
        })
    }

    #[track_caller]
    fn of<Fut>(
        name: &'static str,
        period: Duration,
        immediately: bool,
        run: impl FnMut(Arc<String>) -> Fut + Send + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<(), String>> + Send + 'static,
    {
        let start = move || {
            let worker = schedule(name, period, run);
            if immediately {
                worker.immediately()
            } else {
                worker
            }
        };
        Self {
            name,
            place: Location::caller(),
            period,
            needs: Vec::new(),
            start: Some(Box::new(start)),
        }
    }

    /// Must be called in the application's runtime.
    pub(crate) fn launch(&mut self) {
        let (lifecycle, needs) = (Handle::current(), self.needs.clone());
        let Some((start, hold)) = self.start.take().zip(lifecycle.hold()) else {
            return;
        };
        hold.spawn(async move {
            tokio::select! {
                biased;
                () = lifecycle.state.supplied(&needs) => drop(start()),
                () = lifecycle.at(Stage::Stopping) => {}
            }
        });
    }
}

impl Dependent for Declaration {
    fn add(&mut self, need: Need) {
        self.needs.push(need);
    }
}

async fn run_blocking(
    running: Arc<String>,
    run: impl FnOnce() -> Result<(), String> + Send + 'static,
) -> Result<(), String> {
    let Some(hold) = Handle::current().hold() else {
        return Ok(());
    };
    let job = hold.spawn_blocking(move || {
        let _running = running;
        run()
    });
    match job.await {
        Ok(result) => result,
        Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
        Err(_cut) => Ok(()),
    }
}
