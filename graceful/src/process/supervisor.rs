//! The thread that owns the signals, the deadlines and the exit.
//!
//! It never runs the user's code, and never waits without a deadline for anything that does.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use std::{future, io, thread};

use tokio::runtime;
use tokio::sync::oneshot;
use tokio::task::LocalSet;
use tokio::time::timeout;

use super::interrupts::obey;
use super::signals::Signals;
use super::teardown::{Teardown, tear_down, tell_if_unclean};
use super::threads::{Resources, Threads};
use super::{LIFECYCLE, body, exit};
use crate::Signal;
use crate::plan::Plan;
use crate::sequence::{Host, Sequence};
use crate::stage::Stage;

/// Catches `signals` and starts the supervisor. It logs the plan when `subscribed` is sent, or else
/// at `ready`.
pub(super) fn start(
    plan: Plan,
    signals: &[Signal],
    subscribed: oneshot::Receiver<()>,
) -> io::Result<oneshot::Receiver<Teardown>> {
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let signals = {
        let _entered = runtime.enter();
        Signals::catch(signals)?
    };
    let resources = Resources::acquire()?;
    let (to_main, teardown) = oneshot::channel();
    thread::Builder::new()
        .name("graceful".to_owned())
        .spawn(move || {
            LocalSet::new().block_on(
                &runtime,
                supervise(plan, signals, resources, subscribed, to_main),
            );
        })?;
    Ok(teardown)
}

/// Never completes: if `main` does not end the process in time, this does.
async fn supervise(
    plan: Plan,
    signals: Signals,
    resources: Resources,
    subscribed: oneshot::Receiver<()>,
    to_main: oneshot::Sender<Teardown>,
) {
    let interrupts = Rc::new(Cell::new(0));
    let host = Threads::new(resources, interrupts.clone());
    let insisted = tokio::task::spawn_local(obey(signals, interrupts));
    tokio::task::spawn_local(body::end_if_stalled());
    #[cfg(all(feature = "systemd", unix))]
    tokio::task::spawn_local(host.platform.clone().notify_systemd());
    tokio::select! {
        Ok(()) = subscribed => {}
        () = LIFECYCLE.reached(Stage::Ready) => {}
    }
    let summary = plan.summary();
    host.log(move || tracing::info!(target: "graceful", "shutdown plan: {summary}"));

    let sequence = Sequence::begun(host, LIFECYCLE, plan).await;
    let was_told = Cell::new(false);
    // Kept until the exit: dropping it would release the main thread, to race for the exit code.
    let orderly = pin!(async {
        sequence.run().await;
        tell_if_unclean(&sequence, &was_told);
        tear_down(&sequence, to_main, &was_told).await;
        future::pending::<&str>().await
    });
    let why = tokio::select! {
        biased;
        _ = insisted => "ended at once by SIGINT",
        () = sequence.out_of_time() => "ended by force, since grace was running out",
        why = orderly => why,
    };
    sequence.abandon(why);
    let code = sequence.report().exit_code();
    if was_told.get() {
        sequence.host.tell(format!("{why} (exit code {code})"));
    }
    tell_if_unclean(&sequence, &was_told);
    let _ = timeout(sequence.margin().last_words(), sequence.host.told()).await;
    exit::immediately(code);
}
