//! The identity that the suite hands to its servers, through the environment.

use std::env;
use std::sync::LazyLock;

use graceful_tests::Identity;

pub const VARIABLE: &str = "TLS_IDENTITY";

pub static IDENTITY: LazyLock<Identity> =
    LazyLock::new(|| env::var(VARIABLE).map_or_else(|_| Identity::generate(), Identity));
