//! A runtime with one thread, which the shutdown can neither rely on nor stop driving.

pub mod spinning_task {
    use std::time::Duration;

    #[graceful::main(
        flavor = "current_thread", only = ["crate::executor::spinning_task"],
        pause = "0s", drain = "100ms", margin = "8s", grace = "9s"
    )]
    pub async fn run() {
        graceful::ready();
        tokio::spawn(async {
            println!("ready");
            loop {
                std::hint::spin_loop();
            }
        });
        graceful::draining().await;
    }

    #[graceful::on_shutdown(phase = "flush")]
    async fn flush_with_a_timer() {
        tokio::time::sleep(Duration::from_millis(1)).await;
        println!("flushed");
    }

    #[graceful::on_shutdown(phase = "close")]
    fn close() {
        println!("closed");
    }
}

pub mod hook_waits_for_task {
    use std::sync::mpsc::{self, RecvError, Sender};
    use std::time::Duration;

    use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

    struct Exporter(UnboundedSender<Sender<&'static str>>);

    #[graceful::main(
        flavor = "current_thread", only = ["crate::executor::hook_waits_for_task"],
        pause = "0s", drain = "10s", grace = "20s"
    )]
    pub async fn run() {
        let (sender, mut requests) = unbounded_channel();
        graceful::provide(Exporter(sender));
        tokio::spawn(async move {
            while let Some(reply) = requests.recv().await {
                tokio::time::sleep(Duration::from_millis(1)).await;
                reply.send("exported").unwrap();
            }
        });
        crate::serve().await;
    }

    #[graceful::on_shutdown(phase = "telemetry")]
    fn stop_exporter(exporter: &Exporter) -> Result<(), RecvError> {
        let (reply, answer) = mpsc::channel();
        exporter.0.send(reply).unwrap();
        println!("{}", answer.recv()?);
        Ok(())
    }
}
