//! The error for `start_paused` without tokio's `test-util` feature.
//!
//! Any crate may turn that feature on, so no `cfg` here can tell. With it, the builder has an
//! inherent `start_paused`, which hides this one.

#[diagnostic::on_unimplemented(
    message = "`start_paused` needs the `test-util` feature",
    label = "tokio's clock cannot be paused without it",
    note = "under `[dev-dependencies]`, \
        add `features = [\"test-util\"]` to `graceful` or to `tokio`"
)]
pub trait TestUtil {}

pub trait WithoutTestUtil {
    fn start_paused(&mut self, _paused: bool)
    where
        Self: TestUtil,
    {
    }
}

impl WithoutTestUtil for tokio::runtime::Builder {}
