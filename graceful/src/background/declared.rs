//! Workers that the attribute declares, which start once their state is there.

use std::panic::{Location, resume_unwind};
use std::time::Duration;

use super::{Worker, every};
use crate::lifecycle::Handle;
use crate::stage::Stage;
use crate::state::{Dependent, Need};

/// A call to [`every`] that is yet to be made.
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
        run: impl FnMut() -> Fut + Send + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<(), String>> + Send + 'static,
    {
        let start = move || {
            let worker = every(name, period, run);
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

/// One run of a worker that is not async.
#[doc(hidden)]
#[track_caller]
pub fn run_blocking(
    run: impl FnOnce() -> Result<(), String> + Send + 'static,
) -> impl Future<Output = Result<(), String>> {
    let job = crate::spawn_blocking(run);
    async {
        match job.await {
            Ok(result) => result,
            Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
            Err(_cut) => Ok(()),
        }
    }
}
