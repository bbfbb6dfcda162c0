//! Running `main` as a real process: the main thread's part.

mod body;
mod environment;
mod exit;
mod interrupts;
mod outlet;
mod platform;
mod signals;
mod supervisor;
mod teardown;
mod threads;

use std::io::{self, Write};
use std::process::ExitCode;

use tokio::runtime;
use tokio::sync::oneshot;

use self::body::Main;
pub(crate) use self::body::exit_code;
pub(crate) use self::environment::overridden;
use crate::Signal;
use crate::lifecycle::Handle;
use crate::plan::Plan;

const LIFECYCLE: Handle = Handle::PROCESS;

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
    if !LIFECYCLE.start(plan.dependents()) {
        return Err(
            "a process can run only one `#[graceful::main]`, once; tests use `#[graceful::test]`"
                .to_owned(),
        );
    }
    // Before any signal can be acted on, so that the drain cannot miss `main`.
    body::track();
    let cannot_start = |error| format!("cannot start: {error}");
    let runtime = runtime.enable_all().build().map_err(cannot_start)?;
    crate::home::set(runtime.handle().clone());
    plan.launch_workers(&runtime);
    let (subscribed, on_subscribed) = oneshot::channel();
    let teardown = supervisor::start(plan, signals, on_subscribed).map_err(cannot_start)?;

    // Hooks may need this runtime's tasks, and a current-thread one runs only in `block_on`.
    let teardown = runtime.block_on(async {
        body::drive(main, subscribed).await;
        teardown.await
    });
    Ok(teardown
        .expect("the supervisor outlives the main thread")
        .finish(runtime))
}
