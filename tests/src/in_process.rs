//! For tests whose server runs in the test's own process.

use std::net::SocketAddr;

use graceful::http::{App, Serve};
use graceful::{Report, Tally};

use crate::CEILING;

/// Spawns `server`, and returns where it listens.
pub fn launch<A: App<M>, M: 'static>(server: Serve<A, M>) -> SocketAddr {
    let address = server.local_addr().unwrap();
    tokio::spawn(server.into_future());
    address
}

/// Awaits `future`, and panics if that takes [`CEILING`].
pub async fn soon<F: IntoFuture>(future: F) -> F::Output {
    let output = tokio::time::timeout(CEILING, future).await;
    output.expect("an event within the ceiling")
}

/// Awaits `report`, and asserts that the shutdown was clean and its drain ended early.
pub async fn assert_clean(report: impl Future<Output = Report>) -> Report {
    let report = report.await;
    assert!(report.is_clean(), "{report}");
    assert!(report.drain.used < report.drain.budget, "{report}");
    report
}

/// Each tally as the report prints it.
pub fn lines(tallies: &[Tally]) -> Vec<String> {
    tallies.iter().map(Tally::to_string).collect()
}
