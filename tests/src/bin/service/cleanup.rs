//! The three hooks, the first of which can be made to go wrong.

use std::time::Duration;
use std::{future, thread};

use anyhow::bail;
use graceful::on_shutdown;

use crate::journal::Journal;
use crate::setting;

pub enum Flush {
    Takes(Duration),
    Hangs,
    Blocks,
    Panics,
    Fails,
}

impl Flush {
    pub fn from_environment() -> anyhow::Result<Self> {
        Ok(match setting::<String>("FAULT")?.as_deref() {
            None => Self::Takes(Duration::from_millis(setting("FLUSH_MS")?.unwrap_or(0))),
            Some("hang_flush") => Self::Hangs,
            Some("block_flush") => Self::Blocks,
            Some("panic_flush") => Self::Panics,
            Some("error_flush") => Self::Fails,
            Some(other) => bail!("unknown FAULT {other:?}"),
        })
    }
}

#[on_shutdown(phase = "flush")]
async fn flush(journal: &Journal, behaviour: &Flush) -> anyhow::Result<()> {
    match *behaviour {
        Flush::Takes(time) => {
            journal.record("flush");
            tokio::time::sleep(time).await;
        }
        Flush::Hangs => future::pending().await,
        Flush::Blocks => thread::sleep(Duration::MAX),
        Flush::Panics => panic!("the flush was told to panic"),
        Flush::Fails => bail!("the flush was told to fail"),
    }
    Ok(())
}

#[on_shutdown(phase = "release")]
async fn release(journal: &Journal) {
    journal.record("release");
}

#[on_shutdown(phase = "close")]
async fn close(journal: &Journal) {
    journal.record("close");
}
