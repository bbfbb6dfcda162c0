//! The hooks that plain `cargo check` counts against a budget.

use crate::fixture::{FITS, GREEDY, TIGHT, assert_billed, assert_ran, hook, program, project, run};

#[test]
fn the_compiler_counts_exactly_the_hooks_that_run() {
    let library = [
        "#![deny(warnings)] use seen_near as _; use alias as _;".into(),
        format!("mod private {{ mod deeper {{ {} }} }}", hook("in_module")),
        format!("pub fn never_called<T>() {{ {} }}", hook("in_body")),
        "macro_rules! declare { ($name:ident) => {
            #[graceful::on_shutdown(phase = \"flush\", timeout = \"20s\")]
            fn $name() { println!(stringify!($name)) }
        } }
        declare!(by_macro); declare!(by_macro_again);"
            .into(),
        format!("#[cfg(feature = \"extra\")] {}", hook("by_feature")),
        format!("#[cfg(test)] mod tests {{ {GREEDY} }}"),
    ];
    let binary = |keys| {
        let (beside, within) = (hook("beside_main"), hook("within_main"));
        format!(
            "#![deny(warnings)] use seen as _; {beside}
            #[graceful::main({keys})] async fn main() {{ {within} }}"
        )
    };
    let manifest = "seen-near.path = 'near'
        seen-unnamed.path = 'unnamed'
        alias = { package = 'seen-renamed', path = 'renamed' }
        [features]
        extra = []";
    let project = project("seen");
    project
        .package(".", "seen", "0.1.0", manifest)
        .file("src/lib.rs", &library.join("\n"))
        .file("src/bin/seen-fits.rs", &binary(FITS))
        .file("src/bin/seen-tight.rs", &binary(TIGHT))
        .package("near", "seen-near", "0.1.0", "seen-far.path = '../far'")
        .file("near/src/lib.rs", &(hook("direct") + "use seen_far as _;"))
        .package(
            "far",
            "seen-far",
            "1.0.0-rc.1+b2",
            "[lib]\ncrate-type = ['cdylib', 'rlib']",
        )
        .file("far/src/lib.rs", &hook("transitive"))
        .package(
            "renamed",
            "seen-renamed",
            "0.1.0",
            "[lib]\nname = 'unlike_its_package'",
        )
        .file("renamed/src/lib.rs", &hook("renamed"))
        // No code names it, so it is not linked.
        .package("unnamed", "seen-unnamed", "0.1.0", "")
        .file("unnamed/src/lib.rs", GREEDY);
    let mut hooks = vec![
        "in_module",
        "in_body",
        "by_macro",
        "by_macro_again",
        "beside_main",
        "within_main",
        "direct",
        "transitive",
        "renamed",
    ];

    let check = project.cargo("check --bin seen-tight");
    assert_billed(&check, &hooks);
    check.assert_stderr(&[
        "at far/src/lib.rs:1",
        "in_module (flush, timeout 20s) at src/lib.rs:2",
    ]);
    project.cargo("build --bin seen-fits").assert_code(0);
    assert_ran(&run(project.binary("debug/seen-fits")), &hooks);

    hooks.push("by_feature");
    assert_billed(
        &project.cargo("check --bin seen-tight --features extra"),
        &hooks,
    );
}

#[test]
fn a_library_of_many_hooks_is_counted_in_full() {
    let names: Vec<_> = (0..130).map(|index| format!("hook_{index}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let library: String = names.iter().copied().map(hook).collect();
    let project = project("many");
    project
        .package(".", "many", "0.1.0", "")
        .file("src/lib.rs", &library)
        .file("src/main.rs", &program(TIGHT, "use many as _;"));
    assert_billed(&project.cargo("check"), &names);
}

#[test]
fn a_function_that_cannot_be_a_hook_gets_one_error_of_our_own() {
    let attribute = "#[graceful::on_shutdown(phase = \"flush\")]";
    let items = format!(
        "struct Log;
        impl Log {{ {attribute} fn associated() {{}} }}
        impl Log {{ {attribute} fn method(&self) {{}} }}
        {attribute} fn generic<T>() {{}}
        {}",
        hook("sound")
    );
    let project = project("misplaced");
    project
        .package(".", "misplaced", "0.1.0", "")
        .file("src/main.rs", &program(FITS, &items));
    let check = project.cargo("check --message-format short");
    check
        .assert_code(101)
        .assert_stderr(&["due to 3 previous errors"]);
    for (line, words) in [(2, "free function"), (3, "`self`"), (4, "generic")] {
        let place = format!("src/main.rs:{line}:");
        let mut errors = check.stderr.lines();
        assert!(
            errors.any(|error| error.starts_with(&place) && error.contains(words)),
            "{check}"
        );
    }
}
