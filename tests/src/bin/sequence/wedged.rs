//! Programs whose every executor thread is blocked for good.

use std::sync::{Arc, Barrier};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

use crate::script::block_forever;

#[graceful::main(worker_threads = 2, pause = "0s", drain = "10ms", grace = "9s", margin = "8s", only = ["crate::wedged"])]
pub async fn multi_thread() {
    wedge(2);
}

#[graceful::main(flavor = "current_thread", pause = "0s", drain = "10ms", grace = "9s", margin = "8s", only = ["crate::wedged"])]
pub async fn current_thread() {
    wedge(0);
}

/// Blocks that many workers, and then the main thread.
fn wedge(workers: usize) {
    let all_blocked = Arc::new(Barrier::new(workers + 1));
    for _ in 0..workers {
        let all_blocked = all_blocked.clone();
        graceful::spawn(async move {
            all_blocked.wait();
            block_forever();
        });
    }
    all_blocked.wait();
    println!("ready");
    block_forever();
}

#[graceful::on_shutdown(phase = "flush")]
async fn flush() -> std::io::Result<()> {
    tokio::time::sleep(Duration::from_millis(1)).await;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    tokio::try_join!(
        TcpStream::connect(listener.local_addr()?),
        listener.accept()
    )?;
    println!("flushed with a timer and a socket");
    Ok(())
}
