//! Programs that may not get as far as serving.

use std::future;
use std::process::ExitCode;
use std::time::Duration;

use graceful::{Budget, Builder, Hook, Phase};

use crate::script::asked;

/// Leaves 30s for cleanup: a declared hook claims 10s, and an added one the rest, or 1s more.
pub fn flush_timeout() -> ExitCode {
    let seconds = Duration::from_secs;
    let budget = Budget::new(seconds(20), seconds(60))
        .pause(seconds(5))
        .margin(seconds(5));
    let timeout = seconds(if asked("over") { 21 } else { 20 });
    Builder::new(budget)
        .only(&["sequence::start_up::declared"])
        .hook(Hook::blocking(Phase::Flush, "added", |_| println!("flushed")).timeout(timeout))
        .run(|| async { println!("main ran") })
}

mod declared {
    #[graceful::on_shutdown(phase = "close", timeout = "10s")]
    fn close_pool() {
        println!("closed");
    }
}

struct Log;
struct Pool;

mod stateful {
    use super::{Log, Pool};

    #[graceful::on_shutdown(phase = "flush")]
    fn flush_log(_: &Log, pool: Option<&Pool>) {
        println!("log flushed; has a pool: {}", pool.is_some());
    }

    #[graceful::on_shutdown(phase = "close")]
    fn close_pool(_: &Pool) {
        println!("pool closed");
    }
}

#[graceful::main(pause = "10m", drain = "10m", grace = "1h", margin = "16s", only = ["crate::start_up::stateful"])]
pub async fn partial_state() -> anyhow::Result<()> {
    graceful::provide(Log);
    anyhow::ensure!(!asked("error"), "no database");
    if asked("ready") {
        graceful::ready();
        println!("is ready: {}", graceful::is_ready());
        future::pending::<()>().await;
    }
    Ok(())
}

#[graceful::main(pause = "10m", drain = "10m", grace = "1h", margin = "16s", only = ["crate::start_up::stateful"])]
pub async fn provides_twice() {
    println!("first at {}:{}:", file!(), line!() + 1);
    graceful::provide(Log);
    println!("second at {}:{}:", file!(), line!() + 1);
    graceful::provide(Log);
}

#[graceful::main(pause = "0s", drain = "100ms", grace = "1h", margin = "16s", only = ["crate::start_up::stateful"])]
pub async fn slow() {
    graceful::provide(Log);
    println!("connecting");
    graceful::provide(future::pending::<Pool>().await);
    graceful::ready();
}
