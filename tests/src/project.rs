//! A scratch Cargo project that depends on this checkout of `graceful`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Exit;

/// A workspace on disk, built offline with the versions in our own `Cargo.lock`.
///
/// Projects share a target directory that outlives the tests, so dependencies are built once.
/// Cargo would confuse two packages or binaries of one name there: give each a name of its own.
pub struct Project {
    root: PathBuf,
    target: PathBuf,
}

impl Project {
    /// Starts afresh in a directory below `scratch`, which is `env!("CARGO_TARGET_TMPDIR")`.
    pub fn new(scratch: &str, name: &str) -> Self {
        Self::at(scratch, Path::new(scratch).join("projects").join(name))
    }

    /// Starts afresh in `root`, and keeps only the target directory below `scratch`.
    pub fn at(scratch: &str, root: PathBuf) -> Self {
        let project = Self {
            root,
            target: Path::new(scratch).join("projects-target"),
        };
        if project.root.exists() {
            fs::remove_dir_all(&project.root).expect("remove the last run's project");
        }
        let lock =
            fs::read_to_string(Self::checkout().join("Cargo.lock")).expect("read Cargo.lock");
        project.file("Cargo.lock", &lock);
        project
    }

    /// The directory of the `graceful` package.
    pub fn graceful() -> PathBuf {
        Self::checkout().join("graceful")
    }

    /// The root of our own workspace.
    pub fn checkout() -> &'static Path {
        let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
        tests.parent().expect("the workspace's root")
    }

    /// The directory where Cargo puts what it makes.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// The project's directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Writes a file, and any directories above it.
    pub fn file(&self, path: &str, text: &str) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().expect("below the root")).expect("create a directory");
        fs::write(path, text).expect("write a file");
        self
    }

    /// Adds to the end of a file.
    pub fn append(&self, path: &str, text: &str) -> &Self {
        let start = fs::read_to_string(self.root.join(path)).expect("read a file");
        self.file(path, &(start + text))
    }

    /// Writes the manifest of a package that depends on `graceful`; `"."` is the workspace's root.
    /// `rest` continues its `[dependencies]`, and may open other tables.
    pub fn package(&self, directory: &str, name: &str, version: &str, rest: &str) -> &Self {
        // Two versions of a package cannot both be members.
        let workspace = match directory {
            "." => "[workspace]\nexclude = ['external']\n",
            _ => "",
        };
        let graceful = Self::graceful();
        let manifest = format!(
            "{workspace}[package]\nname = '{name}'\nversion = '{version}'\nedition = '2024'\n\
             [dependencies]\ngraceful = {{ path = {graceful:?} }}\n{rest}\n"
        );
        self.file(&format!("{directory}/Cargo.toml"), &manifest)
    }

    /// Runs Cargo in the root. `arguments` are split at white space.
    pub fn cargo(&self, arguments: &str) -> Exit {
        self.run(&mut self.cargo_command(arguments))
    }

    /// The command that [`cargo`](Self::cargo) runs, to add to and [`run`](Self::run).
    pub fn cargo_command(&self, arguments: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(arguments.split_whitespace())
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_BUILD_BUILD_DIR", &self.target)
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo
    }

    /// Runs a build tool in the root, for as long as it takes.
    pub fn run(&self, tool: &mut Command) -> Exit {
        crate::process::forget_platform(tool);
        let output = tool.current_dir(&self.root).output().expect("run a tool");
        Exit {
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            since_signal: None,
        }
    }

    /// A command for a program that Cargo has built, such as `debug/server`.
    pub fn binary(&self, path: &str) -> Command {
        let mut command = Command::new(self.target.join(path));
        command.current_dir(&self.root);
        command
    }
}
