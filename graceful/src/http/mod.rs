//! Serving HTTP and gRPC so that a shutdown loses no accepted request.
//!
//! [`serve`] is an accept loop over hyper. A timeout around another server's graceful shutdown
//! stops no handler; this one tracks every connection and stream, and knows when each may close.
//!
//! | At shutdown | What happens |
//! |---|---|
//! | a busy keep-alive connection | from `stopping` on, `Connection: close` or GOAWAY |
//! | the kernel's accept queue | it is emptied at `draining`, and then the listener closes |
//! | a connection with no request | it closes after 500 ms without a byte |
//! | server-sent events answering a `GET` | the stream ends between events; see [`LetFinish`] |
//! | any other body, or a WebSocket | it may finish; at the cut it is broken off |
//! | a handler running at the cut | it is dropped before any hook, and named by method and route |
//!
//! ```no_run
//! #[graceful::main(drain = "25s", grace = "30s")]
//! async fn main() -> std::io::Result<()> {
//!     graceful::http::serve_probes(std::net::TcpListener::bind("0.0.0.0:9090")?)?;
//!     let app = axum::Router::new().route("/", axum::routing::get(async || "hello\n"));
//!     graceful::http::serve(std::net::TcpListener::bind("0.0.0.0:8080")?, app).await
//! }
//! ```

mod accept;
mod app;
mod body;
mod burst;
mod connection;
mod deadline;
mod endless;
mod event_stream;
mod exchange;
#[cfg(feature = "tonic")]
mod health;
mod listener;
mod patience;
mod probes;
mod route;
mod server;
mod settings;
mod socket;
mod traffic;
mod tunnel;
mod unsent;
#[cfg(feature = "axum")]
mod websocket;

pub use self::app::App;
pub use self::endless::LetFinish;
#[cfg(feature = "tonic")]
pub use self::health::grpc_health;
pub use self::listener::Listener;
pub use self::probes::{liveness, readiness, serve_probes};
pub use self::server::{Serve, serve};
pub use self::settings::Executor;
#[cfg(feature = "axum")]
pub use self::websocket::{WebSocket, websocket};

type BoxError = Box<dyn std::error::Error + Send + Sync>;
