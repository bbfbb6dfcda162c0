//! Builds without Cargo's help. The compiler may miss a hook there, and start-up must not.

use std::env;
use std::path::Path;
use std::process::Command;

use graceful_tests::Exit;

use crate::fixture::{FITS, TIGHT, assert_billed, assert_ran, hook, program, project, run};

#[test]
fn a_hook_that_the_compiler_missed_is_counted_before_main() {
    let project = project("bare");
    let announcing = format!(
        "use bare as _; #[graceful::main({TIGHT})] async fn main() {{ println!(\"started\") }}"
    );
    project
        .package(".", "bare", "0.1.0", "")
        .file("src/lib.rs", &(hook("first") + &hook("second")))
        .file("fits.rs", &program(FITS, &(hook("own") + "use bare as _;")))
        .file("own.rs", &program(TIGHT, &hook("own")))
        .file("tight.rs", &announcing);
    let build = project.cargo("build --package graceful --package bare --message-format json");
    let mut strings = build.assert_code(0).stdout.split('"');
    let graceful = strings.find(|text| text.contains("libgraceful") && text.ends_with(".rlib"));
    let graceful = Path::new(graceful.expect("Cargo names the library"));

    // Outside this checkout, or its lock file would be found above the package.
    let unlocked = tempfile::tempdir().unwrap();
    std::fs::remove_file(project.root().join("Cargo.lock")).unwrap();
    let as_cargo_sets = [
        ("CARGO_MANIFEST_DIR", unlocked.path().to_str().unwrap()),
        ("CARGO_PKG_NAME", "bare"),
        ("CARGO_PKG_VERSION", "0.1.0"),
        ("CARGO_CRATE_NAME", "bare"),
    ];
    for variables in [&as_cargo_sets[..], &[]] {
        let rustc = |arguments: &str| -> Exit {
            let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
            for (name, _) in as_cargo_sets {
                rustc.env_remove(name);
            }
            rustc
                .envs(variables.iter().copied())
                .args(arguments.split_whitespace())
                .args(["--edition=2024", "-L."])
                .arg(format!("--extern=graceful={}", graceful.display()))
                .arg(format!(
                    "-Ldependency={}",
                    graceful.with_file_name("deps").display()
                ));
            project.run(&mut rustc)
        };
        let built = |name| run(Command::new(project.root().join(name)));

        rustc("src/lib.rs --crate-name bare --crate-type lib").assert_code(0);
        assert_billed(&rustc("own.rs --emit metadata"), &["own"]);
        rustc("fits.rs --extern bare").assert_code(0);
        assert_ran(&built("fits"), &["first", "second", "own"]);
        rustc("tight.rs --extern bare").assert_code(0);
        assert_billed(
            built("tight").assert_code(1).assert_lines(&[]),
            &["first", "second"],
        );
    }
}
