//! Programs with something left to do after their hooks.

use std::process::ExitCode;

use crate::script::{asked, block_forever, block_until_cue, serve};

#[graceful::main(pause = "0s", drain = "10m", grace = "1h", margin = "16s", only = [])]
pub async fn patient() -> ExitCode {
    start_untracked_write().await;
    serve().await;
    ExitCode::from(if asked("main-fails") { 7 } else { 0 })
}

#[graceful::main(pause = "0s", drain = "500ms", grace = "9s", margin = "8s", only = [])]
pub async fn impatient() {
    if asked("exit-handler") {
        hang_at_exit();
    }
    if asked("write") {
        start_untracked_write().await;
    }
    serve().await;
}

/// Returns once it is running, since tokio drops a blocking task that is only queued.
async fn start_untracked_write() {
    let (started, has_started) = tokio::sync::oneshot::channel::<()>();
    tokio::task::spawn_blocking(|| {
        drop(started);
        block_until_cue();
        println!("written");
    });
    let _ = has_started.await;
}

#[allow(unsafe_code)]
fn hang_at_exit() {
    extern "C" fn hang() {
        println!("in the exit handler");
        block_forever();
    }
    // SAFETY: `hang` lasts as long as the process, and does not call `exit`.
    assert_eq!(unsafe { libc::atexit(hang) }, 0);
}
