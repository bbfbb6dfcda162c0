//! A child process that is still running at the cut.

use std::io::{self, PipeReader};
use std::process::ExitCode;
use std::{env, thread};

use nix::sys::signal::SigSet;
use tokio::process::Command;

/// Ends when the child does, since only the child holds the other end.
struct Lifeline(PipeReader);

#[graceful::main(only = ["crate::children"], pause = "0s", drain = "100ms", grace = "20s")]
pub async fn run() {
    let (ours, theirs) = io::pipe().unwrap();
    graceful::provide(Lifeline(ours));
    graceful::spawn(async {
        let mut child = Command::new(env::current_exe().unwrap())
            .arg("idle-child")
            .stderr(theirs)
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        child.wait().await
    });
    graceful::ready();
    graceful::draining().await;
}

#[graceful::on_shutdown(phase = "flush")]
fn see_the_child_go(lifeline: &Lifeline) -> io::Result<()> {
    io::copy(&mut &lifeline.0, &mut io::sink())?;
    println!("the child is gone");
    Ok(())
}

/// The child's part.
pub fn idle() -> ExitCode {
    let blocked: Vec<_> = SigSet::thread_get_mask().unwrap().iter().collect();
    println!("blocked signals: {blocked:?}");
    thread::sleep(graceful_tests::CEILING);
    ExitCode::FAILURE
}
