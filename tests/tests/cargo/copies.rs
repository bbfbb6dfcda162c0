//! Programs that link two packages of one name.

use graceful_tests::Project;

use crate::fixture::{FITS, TIGHT, assert_billed, assert_ran, hook, program, project, run};

#[test]
fn two_versions_of_a_package_are_both_counted() {
    let manifest = "old = { package = 'versioned', path = 'external/old' }
        new = { package = 'versioned', path = 'external/new' }";
    let project = project("versions");
    project
        .package(".", "versions", "0.1.0", manifest)
        .file("src/main.rs", &program(TIGHT, "use {new as _, old as _};"))
        .package("external/old", "versioned", "1.0.0", "")
        .file("external/old/src/lib.rs", &(hook("old_a") + &hook("old_b")))
        .package("external/new", "versioned", "2.0.0", "")
        .file("external/new/src/lib.rs", &(hook("new_a") + &hook("new_b")));
    assert_billed(
        &project.cargo("check"),
        &["old_a", "old_b", "new_a", "new_b"],
    );
}

#[test]
fn one_version_from_two_sources_builds_and_is_counted_at_start_up() {
    let project = project("twins");
    let manifest = format!(
        "{}{}[patch.crates-io]\ngraceful.path = {:?}",
        git_dependency(&project, "left"),
        git_dependency(&project, "right"),
        Project::graceful(),
    );
    let linked = "use {left as _, right as _};";
    let sources = ["left", "right"].map(|side| {
        format!(
            "[source.{side}]\ngit = 'file:///{side}'\nreplace-with = 'vendored-{side}'\n\
             [source.vendored-{side}]\ndirectory = 'external/{side}'\n"
        )
    });
    // The root is a third `twin 1.0.0`, so its tests must not look for a library by that name.
    project
        .package(".", "twin", "1.0.0", &manifest)
        .file(".cargo/config.toml", &sources.concat())
        .file("src/bin/twins-fit.rs", &program(FITS, linked))
        .file("src/bin/twins-tight.rs", &program(TIGHT, linked))
        .file(
            "tests/twins.rs",
            &format!("{linked} #[graceful::test({FITS})] async fn starts() {{}}"),
        );

    project
        .cargo("test --test twins")
        .assert_code(0)
        .assert_in_order(&["1 passed"]);
    let hooks = ["left_a", "left_b", "right_a", "right_b"];
    assert_ran(&run(project.binary("debug/twins-fit")), &hooks);
    assert_billed(
        run(project.binary("debug/twins-tight")).assert_code(1),
        &hooks,
    );
}

/// Locks and vendors `twin 1.0.0` from a repository, as `cargo vendor` would, so no git is needed.
/// Cargo takes vendored code to be unchanging: after editing it here, run `cargo clean`.
fn git_dependency(project: &Project, side: &str) -> String {
    let package = "name = \"twin\"\nversion = \"1.0.0\"";
    let source = format!("git+file:///{side}#{}", "0".repeat(40));
    let manifest =
        format!("[package]\n{package}\nedition = '2024'\n[dependencies]\ngraceful = '*'");
    let hooks = hook(&format!("{side}_a")) + &hook(&format!("{side}_b"));
    let path = |file| format!("external/{side}/twin/{file}");
    project
        .append(
            "Cargo.lock",
            &format!("\n[[package]]\n{package}\nsource = \"{source}\"\n"),
        )
        .file(&path("Cargo.toml"), &manifest)
        .file(&path(".cargo-checksum.json"), r#"{"files": {}}"#)
        .file(&path("src/lib.rs"), &hooks);
    format!("{side} = {{ package = 'twin', git = 'file:///{side}' }}\n")
}

#[test]
fn a_second_copy_of_graceful_is_refused() {
    // Only a package that also sets `links` conflicts, so this fails if ours stops setting it.
    let later = "[package]\nname = 'graceful'\nversion = '99.0.0'\nlinks = 'graceful'";
    let manifest = "later = { package = 'graceful', path = 'external/later' }";
    let project = project("doubled");
    project
        .package(".", "doubled", "0.1.0", manifest)
        .file("src/lib.rs", "")
        .file("external/later/Cargo.toml", later)
        .file("external/later/build.rs", "fn main() {}")
        .file("external/later/src/lib.rs", "");
    project
        .cargo("check")
        .assert_code(101)
        .assert_stderr(&["links to the native library `graceful`"]);
}
