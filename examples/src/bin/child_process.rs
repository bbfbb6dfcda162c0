//! A child process that outlives Ctrl-C, so that the drain can still use it.
//!
//! A terminal sends SIGINT to the whole foreground process group, which would kill the child just
//! as the shutdown begins. In a group of its own, the child ends when this program tells it to.

use std::process::Stdio;

use anyhow::{Context, ensure};
use tokio::{io::AsyncWriteExt, process::Command};

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() -> anyhow::Result<()> {
    let mut command = Command::new("sort");
    #[cfg(unix)]
    command.process_group(0);
    #[cfg(windows)]
    command.creation_flags(0x200); // CREATE_NEW_PROCESS_GROUP
    // Ctrl-C no longer stops it, so it must go with `main` if the drain runs out.
    command.kill_on_drop(true);
    let mut sort = command.stdin(Stdio::piped()).spawn()?;
    let mut input = sort.stdin.take().context("no pipe to `sort`")?;

    input.write_all(b"1. sent before Ctrl-C\n").await?;
    graceful::ready();
    println!("press Ctrl-C: `sort` lives on, and prints both of its lines");

    graceful::draining().await;
    input.write_all(b"2. sent after Ctrl-C\n").await?;
    drop(input);
    let status = sort.wait().await?;
    ensure!(status.success(), "`sort` ended with {status}");
    Ok(())
}
