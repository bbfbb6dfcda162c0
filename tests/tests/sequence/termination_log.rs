//! The summary that `kubectl describe` shows.

use std::fs;

use graceful_tests::{Process, Signal};
use tempfile::NamedTempFile;

use crate::{interrupt_again, spawn_with, start_with};

const VARIABLE: &str = "GRACEFUL_TERMINATION_LOG";

/// Holds more than any summary, so that what is not overwritten shows.
struct Log(NamedTempFile);

impl Log {
    fn new() -> Self {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, Self::earlier()).unwrap();
        Self(file)
    }

    fn earlier() -> String {
        "earlier\n".repeat(1000)
    }

    fn start(&self, scenario: &str) -> Process {
        start_with(scenario, &[(VARIABLE, self.0.path())])
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.0).unwrap()
    }
}

#[test]
fn an_unclean_shutdown_leaves_the_summary_that_stderr_has() {
    let log = Log::new();
    let exit = log.start("troubles::chosen hook-fails").terminate();
    assert!(log.text().contains("disk full"), "{exit}");
    assert_eq!(exit.stderr, format!("graceful: {}\n", log.text()));
}

#[test]
fn a_clean_shutdown_leaves_it_untouched() {
    let log = Log::new();
    log.start("troubles::chosen").terminate().assert_code(0);
    assert_eq!(log.text(), Log::earlier());
}

#[test]
fn it_is_not_created() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("absent");
    start_with("troubles::chosen hook-fails", &[(VARIABLE, &path)])
        .terminate()
        .assert_stderr(&["disk full"]);
    assert!(!path.exists());
}

#[test]
fn a_long_text_keeps_its_start_and_ends_on_a_whole_character() {
    // One of these puts the limit on each byte of a character.
    for lead in ["", "x", "xx"] {
        let (log, value) = (Log::new(), lead.to_owned() + &"語".repeat(2000));
        let variables = [
            (VARIABLE, log.0.path().as_os_str()),
            ("GRACEFUL_DRAIN", value.as_ref()),
        ];
        spawn_with("planned::service", &variables)
            .wait()
            .assert_code(1);
        let text = log.text();
        assert!(text.starts_with("GRACEFUL_DRAIN="), "{text}");
        assert!((4094..=4096).contains(&text.len()), "{}", text.len());
    }
}

#[test]
fn it_is_written_when_grace_runs_out() {
    let log = Log::new();
    let exit = log.start("teardown::impatient write").terminate();
    assert!(log.text().contains("ended by force"), "{exit}");
}

#[test]
fn it_is_written_when_the_user_insists() {
    let log = Log::new();
    let mut child = log.start("signals::long_pause slow-flush");
    child.signal(Signal::SIGINT);
    child.wait_for("stopping");
    interrupt_again(&mut child);
    child.wait_for("flushing");
    interrupt_again(&mut child);
    let exit = child.wait();
    assert!(log.text().contains("ended at once by SIGINT"), "{exit}");
}
