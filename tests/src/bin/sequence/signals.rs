//! Programs that wait at the points where a signal matters.

use crate::script::{block_until_cue, cue, serve};

mod announce {
    #[graceful::on_shutdown(phase = "stopping")]
    fn stopping() {
        println!("stopping");
    }
}

mod flush {
    use crate::script::{asked, cue};

    #[graceful::on_shutdown(phase = "flush")]
    async fn flush(context: graceful::Context) {
        println!("flushing after {}", context.reason());
        if asked("slow-flush") {
            cue().await;
        }
        println!("flushed");
    }
}

#[graceful::main(pause = "10m", drain = "10m", grace = "1h", margin = "16s", only = ["crate::signals::announce", "crate::signals::flush"])]
pub async fn long_pause() {
    serve().await;
}

mod lingering {
    #[graceful::on_shutdown(phase = "draining")]
    async fn unsubscribe() {
        println!("unsubscribing");
        std::future::pending::<()>().await;
    }
}

/// Stays in its draining hook, even when it is hurried.
#[graceful::main(pause = "10m", drain = "10m", grace = "1h", margin = "20m", only = ["crate::signals"])]
pub async fn slow_to_stop() {
    graceful::defer(graceful::Phase::Release, "lease", || async {});
    graceful::spawn(std::future::pending::<()>());
    serve().await;
}

/// Has work that ends only on a cue.
#[graceful::main(pause = "0s", drain = "10m", grace = "1h", margin = "16s", only = ["crate::signals::flush"])]
pub async fn gated() {
    graceful::spawn(async {
        graceful::draining().await;
        println!("work is waiting");
        cue().await;
        println!("work is done");
    });
    serve().await;
}

#[graceful::main(signals = ["HUP", "USR1"], pause = "0s", drain = "10m", grace = "1h", margin = "16s", only = ["crate::signals::flush"])]
pub async fn hangup_only() {
    serve().await;
}

#[graceful::main(flavor = "current_thread", pause = "0s", drain = "10m", grace = "1h", margin = "16s", only = ["crate::signals::flush"])]
pub async fn busy_start() {
    println!("starting");
    block_until_cue();
    graceful::draining().await;
    graceful::ready();
    println!("is ready: {}", graceful::is_ready());
}
