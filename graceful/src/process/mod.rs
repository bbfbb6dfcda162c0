//! Running `main` as a real process: the main thread's part.

mod environment;
mod exit;
mod interrupts;
mod outlet;
mod platform;
mod signals;
mod supervisor;
mod teardown;
mod threads;

use std::future::poll_fn;
use std::io::{self, Write};
use std::pin::Pin;
use std::process::ExitCode;

use tokio::runtime;
use tokio::sync::oneshot;
use tracing::Level;

pub(crate) use self::environment::overridden;
use crate::completion::{caught, caught_async};
use crate::lifecycle::Handle;
use crate::plan::Plan;
use crate::sequence::MAIN;
use crate::stage::Stage;
use crate::{Reason, Signal};

const LIFECYCLE: Handle = Handle::PROCESS;
/// What the standard library exits with after a panic.
const PANICKED: u8 = 101;

type Main<'a> = Pin<Box<dyn Future<Output = ExitCode> + 'a>>;

pub(crate) fn run(
    plan: Result<Plan, String>,
    runtime: runtime::Builder,
    signals: &[Signal],
    main: Main<'_>,
) -> ExitCode {
    match plan.and_then(|plan| run_plan(plan, runtime, signals, main)) {
        Ok(code) => code.into(),
        Err(error) => {
            platform::write_termination_log(&error);
            threads::tell(&error);
            ExitCode::FAILURE
        }
    }
}

fn run_plan(
    mut plan: Plan,
    mut runtime: runtime::Builder,
    signals: &[Signal],
    main: Main<'_>,
) -> Result<u8, String> {
    if environment::wants_plan()? {
        // A reader that has had enough, as `head` does, is no failure.
        let _ = write!(io::stdout(), "{plan}");
        return Ok(0);
    }
    let lifecycle = Handle::PROCESS;
    if !lifecycle.start(plan.dependents()) {
        return Err(
            "a process can run only one `#[graceful::main]`, once; tests use `#[graceful::test]`"
                .to_owned(),
        );
    }
    // Before any signal can be acted on, so that the drain cannot miss `main`.
    let tracked = (lifecycle.roster.enlist(MAIN.to_owned()), lifecycle.hold());
    let cannot_start = |error| format!("cannot start: {error}");
    let runtime = runtime.enable_all().build().map_err(cannot_start)?;
    crate::home::set(runtime.handle().clone());
    plan.launch_workers(&runtime);
    let (subscribed, on_subscribed) = oneshot::channel();
    let teardown = supervisor::start(plan, signals, on_subscribed).map_err(cannot_start)?;

    // Hooks may need this runtime's tasks, and a current-thread one runs only in `block_on`.
    let teardown = runtime.block_on(async {
        drive(main, subscribed).await;
        drop(tracked);
        teardown.await
    });
    Ok(teardown
        .expect("the supervisor outlives the main thread")
        .finish(runtime))
}

/// Runs `main` until it ends or must be dropped.
async fn drive(mut main: Main<'_>, subscribed: oneshot::Sender<()>) {
    let (lifecycle, mut subscribed) = (Handle::PROCESS, Some(subscribed));
    let body = poll_fn(|cx| {
        let poll = lifecycle.poll_main(main.as_mut(), cx);
        // Most programs install their subscriber before they first wait.
        if let Some(subscribed) = subscribed.take()
            && tracing::enabled!(target: "graceful", Level::INFO)
        {
            let _ = subscribed.send(());
        }
        poll
    });
    let ending = tokio::select! {
        biased;
        () = lifecycle.at(Stage::Cut) => None,
        () = lifecycle.failed_start.cancelled() => None,
        ending = caught_async(body) => Some(ending),
    };
    let (reason, code) = match caught(|| drop(main)).and(ending.transpose()) {
        Ok(None) => return,
        Ok(Some(ExitCode::SUCCESS)) => (Reason::MainReturned, 0),
        // `ExitCode` does not give its number, but it can be compared.
        Ok(Some(code)) => (
            Reason::MainFailed,
            (1..=u8::MAX)
                .find(|number| code == (*number).into())
                .unwrap_or(1),
        ),
        Err(_) => (Reason::MainPanicked, PANICKED),
    };
    lifecycle.incidents.lock().main_code = code;
    lifecycle.begin(reason);
}
