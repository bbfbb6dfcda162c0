//! Our service passes every scenario that has no race, over every transport; and they can fail.
//!
//! They mostly sleep, so they all overlap, which the standard harness would not do.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use graceful_tests::scenario::{self, Scenario, Subject, Transport, Verdict};
use libtest_mimic::{Arguments, Trial};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// Makes the narrowest window in any scenario most of a second wide.
const SCALE: u32 = 4;
/// The clients of all scenarios together hold more sockets than the usual limit.
const DESCRIPTORS: u64 = 4096;

fn service() -> Subject {
    Subject::new(env!("CARGO_BIN_EXE_service")).slowed(SCALE)
}

/// Starting is what takes the processor. Sixty starts at once can starve a client for seconds,
/// in the middle of its service's pause.
fn wait_for_a_turn() {
    static NEXT: Mutex<Option<Instant>> = Mutex::new(None);
    let now = Instant::now();
    let mut next = NEXT.lock().unwrap();
    let turn = next.unwrap_or(now).max(now);
    *next = Some(turn + Duration::from_millis(200));
    drop(next);
    thread::sleep(turn - now);
}

fn trial(
    name: String,
    scenario: Scenario,
    subject: Subject,
    transport: Transport,
    verdict: Verdict,
    figure: &'static str,
) -> Trial {
    Trial::test(name, move || {
        wait_for_a_turn();
        let outcome = scenario.run(&subject, transport);
        if outcome.verdict == verdict && outcome.figure.contains(figure) {
            return Ok(());
        }
        Err(format!("expected {verdict} with {figure:?}, but got {outcome}").into())
    })
}

fn passes() -> impl Iterator<Item = Trial> {
    // Any service can lose this one's race; `accept_queue_stalled` stands in for it.
    let certain = scenario::ALL
        .iter()
        .filter(|scenario| scenario.name != "accept_queue");
    // The longest are listed last, and should start first.
    certain.rev().flat_map(|&scenario| {
        let figure = match scenario.name {
            // Or it would pass with nothing blocked.
            "blocked_executor" => "probe unanswered",
            // We promise more than these two require.
            "websocket" => "closed with 1001",
            "slow_request" => "exit status: 124",
            _ => "",
        };
        scenario.transports.iter().map(move |&transport| {
            let name = format!("{}::{transport}", scenario.name);
            trial(name, scenario, service(), transport, Verdict::Pass, figure)
        })
    })
}

fn failures() -> impl Iterator<Item = Trial> {
    let with = |name, value| service().env(name, value);
    // Its pause and drain are a fraction of what the scenario expects.
    let hasty = || with("TIME_SCALE", "1");
    [
        (
            "a_missing_program",
            "in_flight",
            Subject::new("/no/such/program"),
            "cannot start",
        ),
        (
            "an_early_exit",
            "in_flight",
            with("FAULT", "unheard of"),
            "exited as it started",
        ),
        ("a_lost_request", "in_flight", hasty(), "wanted a 200"),
        (
            "a_lost_task",
            "detached_task",
            hasty(),
            "detached-done then",
        ),
        (
            "a_missing_pause",
            "readiness",
            hasty(),
            "throughout the pause",
        ),
        (
            "a_missing_step",
            "sse",
            with("FAULT", "error_flush"),
            "wanted flush then",
        ),
        (
            "an_overrun",
            "hang_flush",
            with("TIME_SCALE", "100").slowed(1),
            "within the grace period",
        ),
    ]
    .into_iter()
    .map(|(fault, name, subject, figure)| {
        let scenario = scenario::ALL.iter().find(|scenario| scenario.name == name);
        let scenario = *scenario.expect("a scenario of that name");
        trial(
            format!("detects::{fault}"),
            scenario,
            subject,
            Transport::Http1,
            Verdict::Fail,
            figure,
        )
    })
}

fn main() -> anyhow::Result<()> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(
        Resource::RLIMIT_NOFILE,
        soft.max(DESCRIPTORS).min(hard),
        hard,
    )?;
    let trials: Vec<_> = passes().chain(failures()).collect();
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(trials.len());
    libtest_mimic::run(&arguments, trials).exit()
}
