//! `main` is compiled against the Kubernetes manifest. The other files must allow as much.

use std::path::Path;

use graceful_manifest::{Allowance, Query};

fn allowance(file: &str) -> Allowance {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("deploy");
    graceful_manifest::read(&directory.join(file), &Query::default())
        .unwrap_or_else(|error| panic!("{file}: {error}"))
        .allowance
}

#[test]
fn compose_and_systemd_send_sigterm_and_wait_as_long_as_kubernetes() {
    let needed = allowance("kubernetes.yaml").grace.unwrap();
    for file in ["compose.yaml", "reservations.service"] {
        let allowed = allowance(file);
        assert!(
            allowed.grace.is_none_or(|grace| grace >= needed),
            "{file}: {}, but `main` needs {needed:?}",
            allowed.explanation
        );
        let signals: Vec<_> = allowed.signals.iter().map(|signal| &signal.name).collect();
        assert_eq!(signals, ["TERM"], "{file}");
    }
}
