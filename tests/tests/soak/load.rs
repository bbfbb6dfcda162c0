//! Clients that write until the service is gone, and remember what it acknowledged.

use std::net::SocketAddr;
use std::time::Duration;

use futures_util::future::join_all;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

pub const WAYS: [&str; 4] = ["direct", "queue", "task", "worker"];
const MOST_WRITES: usize = 100;
const BETWEEN_WRITES: Duration = Duration::from_millis(25);

/// Returns the path of each acknowledged write.
#[tokio::main(flavor = "current_thread")]
pub async fn apply(address: SocketAddr, has_endless_request: bool) -> Vec<String> {
    let ways = WAYS.into_iter();
    let ways = ways.chain(has_endless_request.then_some("endless"));
    let clients = ways.map(|way| async move {
        let mut acknowledged = Vec::new();
        write(address, way, &mut acknowledged).await;
        acknowledged
    });
    join_all(clients).await.concat()
}

/// Ends at the first connection that is refused or broken.
async fn write(address: SocketAddr, way: &str, acknowledged: &mut Vec<String>) -> Option<()> {
    let mut connection = connect(address).await?;
    for id in 0..MOST_WRITES {
        if connection.ready().await.is_err() {
            connection = connect(address).await?;
        }
        let path = format!("/{way}/{id}");
        let request = Request::post(&path).body(String::new()).expect("a request");
        if connection.send_request(request).await.ok()?.status() == StatusCode::OK {
            acknowledged.push(path);
        }
        tokio::time::sleep(BETWEEN_WRITES).await;
    }
    Some(())
}

async fn connect(address: SocketAddr) -> Option<SendRequest<String>> {
    let stream = TcpStream::connect(address).await.ok()?;
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.ok()?;
    tokio::spawn(connection);
    Some(sender)
}
