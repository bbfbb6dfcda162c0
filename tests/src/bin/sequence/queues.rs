//! Programs whose `main` feeds a queue.

use std::{future, io};

use crate::script::asked;

#[graceful::main(pause = "0s", drain = "10m", grace = "1h", margin = "16s", only = [])]
pub async fn failing_job() -> anyhow::Result<()> {
    if asked("subscriber") {
        tracing_subscriber::fmt().with_writer(io::stdout).init();
    }
    let orders = graceful::queue("orders", 1, |()| async { Err::<(), _>("disk full") });
    Ok(orders.send(()).await?)
}

/// No job ever ends. `main` returns, or waits for room in the queue.
#[graceful::main(pause = "0s", drain = "100ms", grace = "1h", margin = "16s", only = [])]
pub async fn backlog() -> anyhow::Result<()> {
    let orders = graceful::queue("orders", 1, |()| future::pending::<()>());
    orders.send(()).await?;
    orders.send(()).await?;
    if asked("overfull") {
        // Counting these keeps the cut busy, which gives `main` time to see the queue close.
        for _ in 0..10_000 {
            graceful::queue("spare", 1, |()| future::pending::<()>()).try_send(())?;
        }
        println!("ready");
        orders.send(()).await?;
    }
    Ok(())
}
