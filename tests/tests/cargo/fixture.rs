//! Source text for scratch projects, and assertions about what it does.

use std::process::Command;

use graceful_tests::{Exit, Process, Project};

/// Leaves 20 s for cleanup, which is just what any number of [`hook`]s claim.
pub const FITS: &str = r#"pause = "0s", drain = "20s", margin = "10s", grace = "50s""#;
/// Fits until a [`hook`] is counted, and is then over by 500 ms.
pub const TIGHT: &str = r#"pause = "0s", drain = "20s", margin = "10s", grace = "49.5s""#;

pub fn project(name: &str) -> Project {
    Project::new(env!("CARGO_TARGET_TMPDIR"), name)
}

/// A hook that prints its name. All of them share a step, which claims 20 s.
pub fn hook(name: &str) -> String {
    format!(
        "#[graceful::on_shutdown(phase = \"flush\", timeout = \"20s\")] \
         fn {name}() {{ println!(\"{name}\") }}\n"
    )
}

/// A hook that no budget here has room for.
pub const GREEDY: &str =
    "#[graceful::on_shutdown(phase = \"close\", timeout = \"1h\")] fn greedy() {}\n";

/// `items`, and a `main` that returns at once.
pub fn program(keys: &str, items: &str) -> String {
    format!("{items}\n#[graceful::main({keys})] async fn main() {{}}\n")
}

pub fn run(command: Command) -> Exit {
    Process::spawn(command).wait()
}

/// Asserts a failure whose bill lists each of `hooks` once, and no other.
#[track_caller]
pub fn assert_billed(exit: &Exit, hooks: &[&str]) {
    assert!(!exit.status.success(), "{exit}");
    exit.assert_stderr(&["over by 500ms"]);
    let names = exit.stderr.lines().filter_map(|line| {
        let (before, _) = line.split_once(", timeout ")?.0.rsplit_once(" (")?;
        before.split_whitespace().last()
    });
    assert_eq!(sorted(names), sorted(hooks.iter().copied()), "{exit}");
}

/// Asserts a clean exit in which each of `hooks` ran once, and no other.
#[track_caller]
pub fn assert_ran(exit: &Exit, hooks: &[&str]) {
    let ran = sorted(exit.assert_code(0).stdout.lines());
    assert_eq!(ran, sorted(hooks.iter().copied()), "{exit}");
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names
}

/// Builds with `--release` and `settings`. Dependencies are optimised lightly, to save time.
#[track_caller]
pub fn build_release(project: &Project, settings: &str) {
    let light = r#"--config profile.release.package."*".opt-level=1"#;
    project
        .cargo(&format!("build --release {light} {settings}"))
        .assert_code(0);
}
