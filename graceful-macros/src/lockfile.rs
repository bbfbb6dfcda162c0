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
