//! Each file under `mistakes/` holds one mistake, and has the compiler's answer beside it.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

const CASES: &str = "mistakes/*/*.rs";

/// Each case, and its recorded answer.
fn answers() -> Vec<(PathBuf, String)> {
    let cases: Vec<_> = glob::glob(CASES).unwrap().map(Result::unwrap).collect();
    assert!(!cases.is_empty());
    let answer = |case: &PathBuf| fs::read_to_string(case.with_extension("stderr")).unwrap();
    cases
        .iter()
        .map(|case| (case.clone(), answer(case)))
        .collect()
}

/// `manifest` is relative to the package, and trybuild makes a package of its own for the cases.
fn copy_deployment_files() {
    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let package = PathBuf::from(metadata["target_directory"].as_str().unwrap())
        .join("tests/trybuild")
        .join(env!("CARGO_PKG_NAME"));
    fs::create_dir_all(package.join("deploy")).unwrap();
    for file in glob::glob("deploy/*").unwrap().map(Result::unwrap) {
        fs::copy(&file, package.join(&file)).unwrap();
    }
}

#[test]
fn each_mistake_gives_its_recorded_answer() {
    copy_deployment_files();
    trybuild::TestCases::new().compile_fail(CASES);
}

#[test]
fn each_answer_is_one_error_in_the_users_file() {
    for (case, answer) in answers() {
        // A macro cannot see that a function with neither `self` nor `Self` is in an `impl` block.
        // Our error comes first, but the compiler also fails to find the function.
        let expected = if case.ends_with("hook/in_impl_block.rs") {
            2
        } else {
            1
        };
        let count = |level| {
            answer
                .lines()
                .filter(|line| line.starts_with(level))
                .count()
        };
        assert_eq!(
            (count("error"), count("warning")),
            (expected, 0),
            "{answer}"
        );

        let place = answer.lines().find(|line| line.contains("--> ")).unwrap();
        assert!(
            place.contains(case.file_name().unwrap().to_str().unwrap()),
            "{answer}"
        );
    }
}

/// The compiler quotes the standard library only where `rust-src` is installed.
#[test]
fn no_answer_refers_to_the_standard_librarys_source() {
    for (_, answer) in answers() {
        assert!(!answer.contains("$RUST"), "{answer}");
    }
}

/// trybuild writes `$DIR` or `$WORKSPACE` where a message had an absolute path.
#[test]
fn deployment_files_are_named_as_the_attribute_spells_them() {
    for (case, answer) in answers() {
        if case.starts_with("mistakes/manifest") {
            assert!(!answer.contains("/deploy/"), "{answer}");
        }
    }
}
