//! Each parser of ours reads back what a generator wrote, and refuses it once it is spoilt.

use std::process::Command;
use std::time::Duration;

use fastrand::Rng;

use crate::{Manifest, compose, fly, pre_stop, systemd};

const SECOND: u64 = 1_000_000_000;
const SPAN_UNITS: [(&str, u64); 12] = [
    ("us", 1000),
    ("µs", 1000),
    ("msec", 1_000_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    (" seconds", SECOND),
    ("m", 60 * SECOND),
    ("min", 60 * SECOND),
    (" hr", 3600 * SECOND),
    ("w", 604_800 * SECOND),
    ("M", 2_629_800 * SECOND),
    ("y", 31_557_600 * SECOND),
];

fn cases(count: u64) -> impl Iterator<Item = Rng> {
    (0..count).map(Rng::with_seed)
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Up to four terms such as `2.25s`, and their sum. Each is cut to a whole number of `grain` nanoseconds.
fn terms(rng: &mut Rng, units: &[(&str, u64)], grain: u64) -> (Vec<String>, Duration) {
    let mut sum = Duration::ZERO;
    let count = rng.usize(1..=4);
    let term = |_| {
        let ((unit, nanos), hundredths) = (pick(rng, units), rng.u64(100..500));
        sum += Duration::from_nanos(nanos / 100 * hundredths / grain * grain);
        match (hundredths / 100, hundredths % 100) {
            (whole, 0) => format!("{whole}{unit}"),
            (whole, part) => format!("{whole}.{part:02}{unit}"),
        }
    };
    ((0..count).map(term).collect(), sum)
}

/// With a letter that no unit has, somewhere in it.
fn spoilt(rng: &mut Rng, text: &str) -> String {
    let mut letters: Vec<_> = text.chars().collect();
    letters.insert(rng.usize(..=letters.len()), pick(rng, &['q', 'é', '%']));
    letters.into_iter().collect()
}

fn grace(manifest: Manifest) -> Option<Duration> {
    manifest.read().ok()?.grace
}

#[test]
fn go_durations() {
    let read = |text: &str| grace(fly::config(&format!("kill_timeout = '{text}'")));
    for mut rng in cases(200) {
        let (terms, sum) = terms(
            &mut rng,
            &[
                ("us", 1000),
                ("µs", 1000),
                ("ms", 1_000_000),
                ("s", SECOND),
                ("m", 60 * SECOND),
            ],
            1,
        );
        let text = terms.concat();
        assert_eq!(
            read(&text),
            Some(sum).filter(|sum| *sum <= Duration::from_secs(300)),
            "{text}"
        );
        assert_eq!(read(&spoilt(&mut rng, &text)), None, "{text}");
    }
}

#[test]
fn systemd_spans() {
    let read = |text: &str| grace(systemd::service(&format!("TimeoutSec={text}")));
    for mut rng in cases(200) {
        let (terms, sum) = terms(&mut rng, &SPAN_UNITS, 1000);
        let text = terms.join(pick(&mut rng, &["", " ", " \t"]));
        assert_eq!(read(&text), Some(sum), "{text}");
        assert_eq!(read(&spoilt(&mut rng, &text)), None, "{text}");
    }
}

#[test]
fn unit_syntax() {
    let noise = [
        "",
        " # TimeoutSec=999",
        "; a \\",
        "A=b \\\nTimeoutSec=999",
        "A=TimeoutSec=999",
        "A=b\\\\",
        "[Unit]\nA=b\n[Service]",
    ];
    for mut rng in cases(200) {
        let (mut text, mut expected) = (String::new(), 90);
        for _ in 0..rng.usize(..6) {
            expected = rng.u64(1..90);
            let [before, after] =
                [(); 2].map(|()| pick(&mut rng, &["", " ", "\t", "\\\n", " \\\n# note\n "]));
            let key = pick(&mut rng, &["TimeoutSec", "  TimeoutStopSec"]);
            text += &format!(
                "{key}{before}={after}{expected}\n{}\n",
                pick(&mut rng, &noise)
            );
        }
        let text = text.replace('\n', pick(&mut rng, &["\n", "\r\n"]));
        assert_eq!(
            grace(systemd::service(&text)),
            Some(Duration::from_secs(expected)),
            "{text}"
        );
    }
}

/// `text`, with random stretches of it made the defaults of variables.
fn in_variables(rng: &mut Rng, text: &str, depth: u32) -> String {
    if depth == 0 {
        return text.to_owned();
    }
    let (left, right) = text.split_at(rng.usize(..=text.len()));
    let [left, right] = [left, right].map(|part| in_variables(rng, part, depth - 1));
    format!("{left}${{{}{right}}}", pick(rng, &["A:-", "a_1-"]))
}

#[test]
fn compose_interpolation() {
    for mut rng in cases(200) {
        let (seconds, depth) = (rng.u64(..4000), rng.u32(1..5));
        let text = in_variables(
            &mut rng,
            &format!("{}m{}s", seconds / 60, seconds % 60),
            depth,
        );
        assert_eq!(
            grace(compose::with_grace(&text)),
            Some(Duration::from_secs(seconds)),
            "{text}"
        );
        compose::with_grace(&text.replacen('}', "${BARE}}", 1)).fails(&["`BARE`"]);
        compose::with_grace(&text.replacen('}', "", 1)).fails(&["not a variable"]);
    }
}

#[test]
fn sleep_commands() {
    let read = |script: &str| grace(pre_stop::command(&format!("sh, -c, {script:?}")));
    for mut rng in cases(200) {
        let (terms, sum) = terms(&mut rng, &[("", SECOND), ("s", SECOND)], 1);
        let joint = pick(
            &mut rng,
            &[" ", ";sleep ", " && /bin/sleep\t", " # sleep 9\n\nsleep "],
        );
        let script = format!("sleep {}", terms.join(joint));
        assert_eq!(
            read(&script),
            Some(Duration::from_secs(30) - sum),
            "{script}"
        );
        let more = pick(
            &mut rng,
            &["; drain", " | cat", " &", " || true", "\n$(drain)", "x"],
        );
        assert_eq!(read(&(script.clone() + more)), None, "{script}{more}");
    }
}

/// In microseconds, where 0 is no limit.
fn as_systemd_reads(span: &str) -> Option<u128> {
    let output = Command::new("systemd-analyze")
        .args(["timespan", "--", span])
        .output()
        .unwrap();
    output.status.success().then(|| {
        let printed = String::from_utf8(output.stdout).unwrap();
        let micros = printed
            .lines()
            .find_map(|line| line.split_once("s: "))
            .unwrap()
            .1;
        u128::from(micros.parse::<u64>().unwrap() % u64::MAX)
    })
}

#[test]
#[ignore = "needs systemd-analyze"]
fn spans_agree_with_systemd_analyze() {
    let parts = [
        "1", "25", "0", "007", ".", ".5", "1.25", " ", " ", "+", "-", "s", "sec", "m", "min", "ms",
        "h", "d", "M", "y", "μs", "e", "infinity",
    ];
    let edges = [
        "584541y",
        "584542y",
        "9223372036854775807us",
        "9223372036854775808us",
        "0.0000019s",
        "0.123456789min",
        "1.99999999999h",
        "-0",
        "1s+2s",
        "1+2",
        "1 .5",
        "1s.5",
    ];
    let generated = cases(600).map(|mut rng| match rng.u8(..4) {
        0 => terms(&mut rng, &SPAN_UNITS, 1000).0.concat(),
        count => (0..=count).map(|_| pick(&mut rng, &parts)).collect(),
    });
    let differences: Vec<_> = generated
        .chain(edges.map(str::to_owned))
        .filter_map(|span| {
            let ours = systemd::service(&format!("TimeoutSec={span}")).read().ok();
            let ours = ours.map(|allowance| allowance.grace.unwrap_or_default().as_micros());
            let theirs = as_systemd_reads(&span);
            (ours != theirs).then_some((span, ours, theirs))
        })
        .collect();
    assert_eq!(differences, []);
}
