//! What declared hooks can take.

use std::future::pending;
use std::sync::Arc;

use graceful::{Context, Outcome, Reason, Report, on_shutdown, testing};
use tokio::time::Instant;

use crate::fixture::*;

struct Absent;

trait Named: Send + Sync {
    fn name(&self) -> &'static str;
}

impl Named for u8 {
    fn name(&self) -> &'static str {
        "trait object"
    }
}

#[on_shutdown(phase = "draining")]
async fn before_the_cut(context: Context, journal: &Journal) {
    assert!(!context.was_cut());
    journal.note("not cut");
}

#[on_shutdown(phase = "flush", timeout = "2s")]
async fn after_the_cut(journal: &Journal, context: Context) {
    assert!(context.was_cut());
    assert!(matches!(context.reason(), Reason::Requested(_)));
    assert_eq!(context.deadline(), Instant::now() + ms(2_000));
    journal.note("cut");
}

#[on_shutdown(phase = "release")]
async fn optional(journal: Option<&Journal>, absent: Option<&Absent>) {
    assert!(absent.is_none());
    journal.unwrap().note("optional");
}

#[on_shutdown(phase = "close")]
fn blocking(journal: &Journal, named: &dyn Named) {
    journal.note(named.name());
}

#[on_shutdown(phase = "telemetry")]
async fn export(report: &Report, journal: &Journal) {
    assert_eq!((report.cut.len(), report.hooks.len()), (1, 4));
    assert_eq!(report.exit_code(), 124);
    journal.note("report");
}

async fn start_and_cut() -> Vec<&'static str> {
    let journal = Journal::provide();
    graceful::provide_arc::<dyn Named>(Arc::new(0));
    graceful::ready();
    assert!(graceful::is_ready());
    graceful::spawn(pending::<()>());
    let report = testing::shutdown().await;
    assert!(
        outcomes(&report)
            .iter()
            .all(|outcome| *outcome == Outcome::Done),
        "{report}"
    );
    journal.names()
}

#[graceful::test(drain = "20s", grace = "30s", start_paused = true, only = ["crate::parameters"])]
async fn each_kind_of_parameter_is_filled_in() {
    assert_eq!(
        start_and_cut().await,
        ["not cut", "cut", "optional", "trait object", "report"]
    );
}

#[graceful::test(
    drain = "20s", grace = "30s", start_paused = true,
    only = ["crate::parameters"], skip = ["crate::parameters::export", "crate::parameters::optional"]
)]
async fn skipped_hooks_do_not_run() {
    assert_eq!(start_and_cut().await, ["not cut", "cut", "trait object"]);
}

#[graceful::test(drain = "20s", grace = "30s", only = [])]
async fn a_hook_stays_callable() {
    let journal = Journal::provide();
    optional(Some(&journal), None).await;
    blocking(&journal, &0);
    assert_eq!(journal.names(), ["optional", "trait object"]);
}
