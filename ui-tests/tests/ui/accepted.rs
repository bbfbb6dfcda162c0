//! The programs under `src/bin` must compile, and then run their hooks.

use std::process::Command;

#[track_caller]
fn assert_prints(program: &str, lines: &[&str]) {
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(printed.lines().collect::<Vec<_>>(), lines);
}

#[test]
fn a_budget_may_fit_exactly() {
    assert_prints(
        env!("CARGO_BIN_EXE_exact_fit"),
        &[
            "raw name",
            "in a body",
            "draining",
            "flush",
            "trait object",
            "raw name",
        ],
    );
}

#[test]
fn the_crate_may_be_renamed_or_re_exported() {
    assert_prints(
        env!("CARGO_BIN_EXE_renamed_crate"),
        &["renamed 7", "re-exported"],
    );
}

#[test]
fn strict_lints_may_be_on() {
    assert_prints(
        env!("CARGO_BIN_EXE_strict_lints"),
        &["flushed journal None", "closed", "clean: true"],
    );
}
