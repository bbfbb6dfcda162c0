//! A new crate whose only dependency is `graceful`, by each way of getting it.

use std::fs;
use std::process::Command;

use graceful_tests::{Process, Project};
use tempfile::TempDir;

use crate::fixture::{FITS, hook, program, project};

const PACKAGES: [&str; 3] = ["graceful", "graceful-macros", "graceful-manifest"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
#[ignore = "needs git; .ci/run runs it"]
fn a_crate_that_depends_on_the_git_url_shuts_down_cleanly() {
    let url = repository();
    let (project, _folder) = newcomer("from-git", &format!("graceful.git = {url:?}"));
    assert_shuts_down_cleanly(&project, "from-git");
}

#[test]
#[ignore = "needs tar, and builds the three packages afresh; .ci/run runs it"]
fn a_crate_that_depends_on_the_packages_shuts_down_cleanly() {
    // The feature brings in the third package.
    let dependency = format!(
        "graceful = {{ version = '={VERSION}', features = ['manifest'] }}\n[patch.crates-io]\n"
    );
    let (project, _folder) = newcomer("from-packages", &dependency);
    let mut package = project.cargo_command("package --no-verify --allow-dirty --locked");
    package
        .args(PACKAGES.map(|name| format!("--package={name}")))
        .arg("--manifest-path")
        .arg(Project::checkout().join("Cargo.toml"));
    project.run(&mut package).assert_code(0);

    for name in PACKAGES {
        let directory = format!("{name}-{VERSION}");
        let archive = project.target().join(format!("package/{directory}.crate"));
        // Without `-m` the files keep a fixed date, and Cargo would reuse an earlier run's build.
        project
            .run(Command::new("tar").arg("-xzmf").arg(archive))
            .assert_code(0);
        for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            let packaged = fs::read(project.root().join(&directory).join(file)).ok();
            let ours = fs::read(Project::checkout().join(file)).unwrap();
            assert!(packaged == Some(ours), "{name} lacks our {file}");
        }
        project.append("Cargo.toml", &format!("{name}.path = '{directory}'\n"));
    }
    assert_shuts_down_cleanly(&project, "from-packages");
}

#[test]
#[ignore = "checks the dependencies of every feature; .ci/run runs it"]
fn each_feature_builds_alone_without_warnings() {
    let manifest = fs::read_to_string(Project::graceful().join("Cargo.toml")).unwrap();
    let features: Vec<_> = manifest
        .lines()
        .skip_while(|line| *line != "[features]")
        .skip(1)
        .take_while(|line| !line.starts_with('['))
        .filter_map(|line| Some(format!("--features graceful/{}", line.split_once(" = ")?.0)))
        .collect();
    assert!(!features.is_empty(), "no features in\n{manifest}");

    // Cargo shows the warnings of a dependency only if it is given by path, as here.
    let project = project("one-feature");
    project
        .package(".", "one-feature", "0.1.0", "")
        .file("src/main.rs", &program(FITS, &hook("flush")));
    for selection in features.iter().map(String::as_str).chain([""]) {
        let exit = project.cargo(&format!("check --quiet {selection}"));
        assert!(
            exit.status.success() && exit.stderr.is_empty(),
            "cargo check {selection}: {exit}"
        );
    }
}

/// A service in a temporary folder, where no manifest or configuration of ours is above it.
fn newcomer(name: &str, dependency: &str) -> (Project, TempDir) {
    let folder = TempDir::new().unwrap();
    let project = Project::at(env!("CARGO_TARGET_TMPDIR"), folder.path().join(name));
    let main = format!(
        r#"#[graceful::main({FITS})]
        async fn main() {{
            graceful::spawn(async {{
                graceful::draining().await;
                println!("drained");
            }});
            graceful::ready();
            println!("ready");
            graceful::draining().await;
        }}"#
    );
    project
        .file("Cargo.toml", &manifest(name, dependency))
        .file("src/main.rs", &(hook("flushed") + &main));
    (project, folder)
}

fn manifest(name: &str, dependency: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{dependency}\n")
}

#[track_caller]
fn assert_shuts_down_cleanly(project: &Project, name: &str) {
    project.cargo("build").assert_code(0);
    let service = Process::spawn(project.binary(&format!("debug/{name}")));
    service.wait_for("ready");
    let exit = service.terminate();
    exit.assert_code(0)
        .assert_lines(&["ready", "drained", "flushed"]);
    assert_eq!(exit.stderr, "");
}

/// Commits the working tree to a new repository, has Cargo fetch that, and returns its URL.
///
/// Offline, Cargo will not fetch even a `file://` URL. So the repository also gets an empty package:
/// that can be fetched online, since with no dependencies it leads to no registry.
fn repository() -> String {
    let repository = project("repository");
    repository
        .file("empty/Cargo.toml", &manifest("empty", "[workspace]"))
        .file("empty/src/lib.rs", "");
    let git = |arguments: &str, tree| {
        let mut git = Command::new("git");
        // Nothing of the user's set-up applies; and with fixed dates, one tree is one commit, so
        // Cargo keeps one copy of it.
        git.env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_DIR", repository.root().join(".git"))
            .env("GIT_WORK_TREE", tree)
            .envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|date| (date, "2000-01-01T00:00Z")))
            .args(["-c", "user.name=test", "-c", "user.email=test@invalid"])
            .args(arguments.split_whitespace());
        repository.run(&mut git).assert_code(0);
    };
    git("init", repository.root());
    git("add :/", Project::checkout());
    git("add empty", repository.root());
    git("commit --message snapshot", repository.root());

    let url = format!("file://{}", repository.root().display());
    let fetcher = project("fetcher");
    let dependency = format!("empty.git = {url:?}\n[workspace]");
    fetcher
        .file("Cargo.toml", &manifest("fetcher", &dependency))
        .file("src/lib.rs", "")
        .run(
            fetcher
                .cargo_command("fetch")
                .env("CARGO_NET_OFFLINE", "false"),
        )
        .assert_code(0);
    url
}
