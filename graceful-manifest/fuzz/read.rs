//! No file may make `read` panic. Run with `cargo +nightly fuzz run read`.
//!
//! An input's first byte says whether the rest is a whole file, or the text for one of our own parsers.
#![no_main]

use std::sync::LazyLock;

use graceful_manifest::{Query, read};
use serde_json::{Value, json};
use tempfile::TempDir;

static DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((mode, bytes)) = input.split_first() else {
        return;
    };
    let text = String::from_utf8_lossy(bytes);
    let tree = |value: Value| ("app.json", value.to_string().into_bytes());
    let hook = |command: Value| {
        let container = json!({"lifecycle": {"preStop": {"exec": {"command": command}}}});
        tree(json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container]}}))
    };
    let (name, content) = match mode % 8 {
        0 => ("app.yaml", bytes.to_vec()),
        1 => ("app.json", bytes.to_vec()),
        2 => ("fly.toml", bytes.to_vec()),
        3 => ("app.service", bytes.to_vec()),
        4 => ("app.service", [b"[Service]\nTimeoutSec=", bytes].concat()),
        5 => tree(json!({"services": {"app": {"stop_grace_period": text}}})),
        6 => hook(json!(["sh", "-c", text])),
        _ => hook(text.split(' ').collect()),
    };
    let path = DIRECTORY.path().join(name);
    std::fs::write(&path, content).unwrap();
    let _ = read(&path, &Query::default());
});
