//! Hooks that hang, or that depend on something outside themselves.

pub mod three_hang {
    use std::{future, thread, time::Duration};

    #[graceful::main(
        only = ["crate::hooks::three_hang"],
        pause = "0s", drain = "500ms", margin = "1500ms", grace = "3500ms"
    )]
    pub async fn run() {
        crate::serve().await;
    }

    #[graceful::on_shutdown(phase = "flush", order = 1)]
    async fn never_wakes() {
        future::pending().await
    }

    #[graceful::on_shutdown(phase = "flush", order = 2)]
    async fn blocks_its_executor() {
        thread::sleep(Duration::MAX);
    }

    #[graceful::on_shutdown(phase = "release")]
    fn never_returns() {
        thread::sleep(Duration::MAX);
    }

    #[graceful::on_shutdown(phase = "close", timeout = "1s")]
    async fn quick() {
        println!("the fourth ran");
    }
}

pub mod goodbye {
    use std::io;

    use tokio::sync::{mpsc, oneshot};
    use tokio::{io::AsyncWriteExt, net::TcpStream};

    struct Connection(mpsc::Sender<oneshot::Sender<io::Result<()>>>);

    #[graceful::main(only = ["crate::hooks::goodbye"], pause = "0s", drain = "10s", grace = "20s")]
    pub async fn run() {
        let mut peer = TcpStream::connect(crate::input()).await.unwrap();
        let (sender, mut requests) = mpsc::channel(1);
        graceful::provide(Connection(sender));
        tokio::spawn(async move {
            while let Some(sent) = requests.recv().await {
                sent.send(peer.write_all(b"goodbye").await).unwrap();
            }
        });
        crate::serve().await;
    }

    #[graceful::on_shutdown(phase = "close")]
    async fn say_goodbye(connection: &Connection) -> anyhow::Result<()> {
        let (sent, outcome) = oneshot::channel();
        connection.0.send(sent).await?;
        Ok(outcome.await??)
    }
}

pub mod remote_flush {
    use std::io;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpStream;

    #[graceful::main(
        only = ["crate::hooks::remote_flush"],
        pause = "0s", drain = "5s", cleanup = "12s", grace = "20s"
    )]
    pub async fn run() {
        crate::serve().await;
    }

    #[graceful::on_shutdown(phase = "flush")]
    async fn send_batch() -> io::Result<()> {
        let mut target = TcpStream::connect(crate::input()).await?;
        target.write_all(b"batch").await?;
        target.read_u8().await.map(drop)
    }

    #[graceful::on_shutdown(phase = "release", timeout = "5s")]
    async fn release() {
        println!("released");
    }

    #[graceful::on_shutdown(phase = "close", timeout = "5s")]
    async fn close() {
        println!("closed");
    }
}
