use std::time::Duration;

use crate::{Manifest, file};

pub fn service(lines: &str) -> Manifest {
    file(
        "app.service",
        format!("[Service]\nExecStop=/bin/sleep 5\n{lines}\n"),
    )
}

fn timeout(seconds: u64) -> String {
    format!("[Service]\nTimeoutStopSec={seconds}\n")
}

#[test]
fn the_default_is_called_so() {
    service("TimeoutStartSec=5")
        .gives(90)
        .by(&["TERM"])
        .explains("default of 90s");
}

#[test]
fn the_later_line_wins() {
    service("TimeoutStopSec=5\nTimeoutSec=1min 5s")
        .gives(65)
        .explains("line 4");
    service("TimeoutSec=5\nTimeoutStopSec=7").gives(7);
}

#[test]
fn spans() {
    for (span, millis) in [
        ("1.5", 1500),
        (".5s", 500),
        ("+5", 5000),
        ("2 h", 7_200_000),
        ("1m 30", 90_000),
        ("1 2", 3000),
    ] {
        assert_eq!(
            service(&format!("TimeoutSec={span}")).read().unwrap().grace,
            Some(Duration::from_millis(millis))
        );
    }
    for span in ["0", "0s", "infinity"] {
        assert_eq!(
            service(&format!("TimeoutSec={span}")).read().unwrap().grace,
            None
        );
    }
}

#[test]
fn lines_that_are_ignored() {
    for span in [
        "30secs",
        "20S",
        "Infinity",
        "5.s",
        "-1",
        "10ns",
        "\"30\"",
        "30 # c",
        "",
        "\u{a0}300",
        "300\u{a0}",
    ] {
        service(&format!("TimeoutSec={span}")).fails(&["line 3", "ignores", "like 30s"]);
    }
    for line in [
        "timeoutstopsec=5",
        "\u{a0}TimeoutStopSec=5",
        "[Install]\nTimeoutStopSec=5",
    ] {
        service(line).fails(&["ignores line", "`TimeoutStopSec=`, under `[Service]`"]);
    }
    file("app.service", "[Unit]\nAfter=a").fails(&["nothing under `[Service]`"]);
}

#[test]
fn a_continued_line_swallows_the_next() {
    service("ExecStart=/app \\\nTimeoutSec=5").gives(90);
    service("ExecStart=/app \\\\\nTimeoutSec=5").gives(5);
    service("# note \\\nTimeoutSec=5").gives(5);
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    service("A=b\rTimeoutSec=5").gives(5);
}

#[test]
fn signals() {
    service("KillSignal=INT\nKillMode=mixed").by(&["INT"]);
    service("RestartKillSignal=SIGUSR2\nSendSIGHUP=yes").by(&["TERM", "USR2", "HUP"]);
    service("SendSIGHUP=no").by(&["TERM"]);
    service("KillSignal=9").fails(&["KillSignal", "use SIGTERM"]);
    service("KillMode=none").fails(&["no signal", "remove it"]);
}

#[test]
fn drop_ins_apply_in_order_of_name() {
    let unit = file("app.service.in", timeout(1))
        .beside("app.service.d/20-b.conf", timeout(3))
        .beside("app.service.d/10-a.conf", timeout(2))
        .beside("app.service.d/30-c.conf.bak", timeout(4));
    unit.gives(3).explains("20-b.conf");
    let reading =
        graceful_manifest::read(&unit.directory.path().join(unit.name), &unit.query).unwrap();
    let names: Vec<_> = reading
        .files
        .iter()
        .map(|path| path.file_name().unwrap())
        .collect();
    assert_eq!(names, ["app.service.in", "10-a.conf", "20-b.conf"]);
}

#[test]
fn the_more_specific_drop_in_hides_its_namesake() {
    let mut unit = file("shop-api@1.service", timeout(1));
    for (directory, seconds) in [
        "service.d",
        "shop-.service.d",
        "shop-api@.service.d",
        "shop-api@1.service.d",
    ]
    .iter()
    .zip(2..)
    {
        unit = unit.beside(&format!("{directory}/stop.conf"), timeout(seconds));
        unit.gives(seconds);
    }
}

#[test]
fn a_drop_ins_fault_names_it() {
    service("")
        .beside("app.service.d/a.conf", "TimeoutSec=5")
        .fails(&["line 1 of", "a.conf"]);
}
