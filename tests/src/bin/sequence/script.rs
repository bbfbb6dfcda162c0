//! How a scenario keeps in step with its test.

use std::time::Duration;
use std::{env, io, thread};

use graceful::Budget;

/// Longer than any test waits.
pub const LONG: Duration = Duration::from_secs(600);

/// A budget with no pause, in which only `drain` can run out.
pub fn budget(drain: Duration) -> Budget {
    Budget::new(drain, 6 * LONG)
        .pause(Duration::ZERO)
        .margin(Duration::from_secs(16))
}

/// Whether the test passed `flag`.
pub fn asked(flag: &str) -> bool {
    env::args().skip(2).any(|argument| argument == flag)
}

/// Ends start-up, says so, and waits for the drain.
pub async fn serve() {
    graceful::ready();
    println!("ready");
    graceful::draining().await;
}

/// Blocks until the test gives a cue.
pub fn block_until_cue() {
    io::stdin().read_line(&mut String::new()).expect("a cue");
}

pub async fn cue() {
    let (given, cue) = tokio::sync::oneshot::channel();
    // A plain thread, since teardown would wait for a blocking task.
    thread::spawn(|| {
        block_until_cue();
        given.send(())
    });
    cue.await.expect("a cue");
}

pub fn block_forever() {
    loop {
        thread::park();
    }
}

/// Prints its text when it is dropped.
pub struct Farewell(pub &'static str);

impl Drop for Farewell {
    fn drop(&mut self) {
        println!("{}", self.0);
    }
}
