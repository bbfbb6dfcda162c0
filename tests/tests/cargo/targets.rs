//! The targets of one package get the same variables from Cargo, and must not be confused.

use crate::fixture::{FITS, GREEDY, TIGHT, assert_billed, hook, program, project};

#[test]
fn every_kind_of_target_builds_beside_its_library() {
    let linked = |name| hook(name) + "use kinds as _;";
    let test = format!("#[graceful::test({FITS})] async fn starts() {{}}");
    let doctest =
        |tags, code: String| format!("/// ```{tags}\n/// {}\n/// ```\n", code.replace('\n', " "));
    let library = [
        doctest("standalone_crate", program(FITS, &linked("in_doctest"))),
        doctest(
            "standalone_crate",
            program(FITS, &linked("in_other_doctest")),
        ),
        doctest("compile_fail", program(TIGHT, "use kinds as _;")),
        doctest("compile_fail", program(TIGHT, &hook("in_failing_doctest"))),
        doctest("", hook("in_merged_doctest")),
        doctest("", hook("in_merged_doctest")),
        "pub struct Documented;".into(),
        hook("in_library"),
        // Through the cycle, the unit tests link a second build of the library that holds them.
        format!("#[cfg(test)] mod tests {{ use kinds_cycle as _; {test} }}"),
    ];
    let manifest = "[dev-dependencies]
        kinds-cycle.path = 'cycle'
        [[bench]]
        name = 'kinds-bench'
        harness = false";
    let binary = linked("in_binary") + &format!("#[cfg(test)] mod tests {{ {GREEDY} }}");
    let project = project("kinds");
    project
        .package(".", "kinds", "0.1.0", manifest)
        .file("src/lib.rs", &library.concat())
        .file("src/main.rs", &program(FITS, &binary))
        .file("examples/kinds.rs", &program(FITS, &linked("in_example")))
        .file(
            "benches/kinds-bench.rs",
            &program(FITS, &linked("in_bench")),
        )
        .file("tests/kinds.rs", &(linked("in_test") + &test))
        .package("cycle", "kinds-cycle", "0.1.0", "kinds.path = '..'")
        .file("cycle/src/lib.rs", &linked("in_cycle"));

    project.cargo("check --all-targets").assert_code(0);
    project.cargo("doc --no-deps").assert_code(0);
    project
        .cargo("test --lib --test kinds")
        .assert_code(0)
        .assert_in_order(&["1 passed"; 2]);
    project
        .cargo("test --doc")
        .assert_code(0)
        .assert_in_order(&["2 passed", "4 passed"]);
}

#[test]
fn each_target_is_billed_for_its_own_hooks_and_the_librarys() {
    let linked = |name| hook(name) + "use billed as _;";
    let test = format!("#[graceful::test({TIGHT})] async fn starts() {{}}");
    let library = hook("in_library") + "#[cfg(feature = \"entry\")] pub mod entry;";
    let manifest = "[features]
        entry = []
        [[example]]
        name = 'plugin'
        crate-type = ['lib']";
    let project = project("billed");
    project
        .package(".", "billed", "0.1.0", manifest)
        .file("src/lib.rs", &library)
        .file("src/entry.rs", &program(TIGHT, ""))
        .file("src/main.rs", &program(TIGHT, &linked("in_binary")))
        .file("examples/plugin.rs", &program(TIGHT, &linked("in_example")))
        .file("tests/billed.rs", &(linked("in_test") + &test));

    assert_billed(
        &project.cargo("check --bin billed"),
        &["in_library", "in_binary"],
    );
    assert_billed(
        &project.cargo("check --example plugin"),
        &["in_library", "in_example"],
    );
    assert_billed(
        &project.cargo("check --test billed"),
        &["in_library", "in_test"],
    );
    assert_billed(
        &project.cargo("check --lib --features entry"),
        &["in_library"],
    );
}
