//! What signals mean, and a repeated SIGINT above all.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;

use super::LIFECYCLE;
use super::signals::Signals;
use crate::stage::Stage;
use crate::{Reason, Signal};

/// One Ctrl-C can arrive twice, from the terminal and from a wrapper that forwards it.
const SAME_INTERRUPT: Duration = Duration::from_millis(100);

/// Acts on signals. Completes when the user insists on an exit.
pub(super) async fn obey(mut signals: Signals, interrupts: Rc<Cell<u8>>) {
    let mut last_interrupt = None::<Instant>;
    loop {
        let reason = signals.next().await;
        let is_interrupt = reason == Reason::Signal(Signal::Int)
            && last_interrupt.is_none_or(|last| last.elapsed() >= SAME_INTERRUPT);
        LIFECYCLE.begin(reason);
        if !is_interrupt {
            continue;
        }
        last_interrupt = Some(Instant::now());
        interrupts.set(interrupts.get() + 1);
        let insists = interrupts.get() > 2 || LIFECYCLE.stages.has_reached(Stage::Teardown);
        if insists || interrupts.get() == 2 {
            LIFECYCLE.incidents.lock().interrupted = true;
            LIFECYCLE.hurry.cancel();
        }
        if insists {
            return;
        }
    }
}
