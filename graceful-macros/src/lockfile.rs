//! The packages that might be linked. `Cargo.lock` only offers names; the compiler decides.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::compilation::package_key;

/// The key of each package in the workspace's lock file, if there is one.
pub fn packages() -> Vec<u64> {
    let Some(package) = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from) else {
        return Vec::new();
    };
    // Cargo runs the compiler in the workspace's root; a member may hold a stale lock file.
    let mut directories = [Path::new(".")].into_iter().chain(package.ancestors());
    let lock =
        directories.find_map(|directory| fs::read_to_string(directory.join("Cargo.lock")).ok());
    unambiguous(&lock.unwrap_or_default())
}

/// Leaves out a name and version that comes from two sources, since both would answer to its key.
fn unambiguous(lock: &str) -> Vec<u64> {
    let mut listings = BTreeMap::new();
    for table in lock.split("[[package]]").skip(1) {
        if let (Some(name), Some(version)) = (field(table, "name"), field(table, "version")) {
            *listings.entry(package_key(name, version)).or_insert(0) += 1;
        }
    }
    listings
        .into_iter()
        .filter(|(_, count)| *count == 1)
        .map(|(key, _)| key)
        .collect()
}

/// Cargo writes the file, one plain string to a line, so no TOML parser need be built for it.
fn field<'a>(table: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = table.lines().filter_map(|line| line.split_once('='));
    pairs
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim().trim_matches('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCK: &str = r#"# A comment
version = 4

[[package]]
name = "app"
version = "0.1.0"
dependencies = [
 "store 1.0.0 (git+file:///store?branch=name)",
 "version",
]

[[package]]
name = "store"
version = "1.0.0"
source = "git+file:///store?branch=name#0"

[[package]]
name = "store"
version = "2.0.0"

[[patch.unused]]
name = "unused"
version = "3.0.0"
"#;

    #[track_caller]
    fn assert_offers(lock: &str, packages: &[(&str, &str)]) {
        let mut keys: Vec<_> = packages
            .iter()
            .map(|(name, version)| package_key(name, version))
            .collect();
        keys.sort_unstable();
        assert_eq!(unambiguous(lock), keys);
    }

    #[test]
    fn each_version_is_offered_however_the_file_was_saved() {
        for lock in [
            LOCK,
            &LOCK.replace('\n', "\r\n"),
            &format!("\u{feff}{LOCK}"),
        ] {
            assert_offers(
                lock,
                &[("app", "0.1.0"), ("store", "1.0.0"), ("store", "2.0.0")],
            );
        }
    }

    #[test]
    fn a_version_from_several_sources_is_left_out() {
        for copies in 1..=2 {
            let again = "[[package]]\nname = \"store\"\nversion = \"1.0.0\"\n".repeat(copies);
            assert_offers(
                &format!("{LOCK}{again}"),
                &[("app", "0.1.0"), ("store", "2.0.0")],
            );
        }
    }

    #[test]
    fn an_empty_or_truncated_file_offers_nothing() {
        assert_offers("", &[]);
        assert_offers("version = 4\n[[package]]\nname = \"app\"", &[]);
    }
}
