//! Measuring contenders in turn, and printing how they compare.

use std::fs;
use std::path::Path;

use graceful_tests::Process;

/// A name, and one measurement of a cost: lower is better.
pub type Contender<'a> = (&'a str, &'a mut dyn FnMut() -> f64);

/// Measures each contender once a round, after a round to warm up. The first is ours.
///
/// A ratio is a peer's cost over ours in the same round, so noise that lasts hits both. Above 1, we
/// are ahead. The spread is from the lower quartile of the rounds to the upper.
pub fn compare(title: &str, unit: &str, rounds: usize, contenders: &mut [Contender<'_>]) {
    if !is_wanted(title) {
        return;
    }
    let count = contenders.len();
    let mut costs = vec![Vec::new(); count];
    for round in 0..=rounds {
        // Each takes its turn at going first.
        for position in (0..count).map(|turn| (turn + round) % count) {
            let cost = contenders[position].1();
            costs[position].extend((round > 0).then_some(cost));
        }
    }
    println!("{title}");
    for (position, (name, _)) in contenders.iter().enumerate() {
        let [_, cost, _] = quartiles(costs[position].clone());
        let [low, ratio, high] = quartiles(
            costs[position]
                .iter()
                .zip(&costs[0])
                .map(|(theirs, ours)| theirs / ours)
                .collect(),
        );
        let against = if position == 0 {
            String::new()
        } else {
            format!("{ratio:>8.2}x ({low:.2} to {high:.2})")
        };
        println!("  {name:<44}{cost:>10.2} {unit:<4}{against}");
    }
}

/// [`compare`], for contenders that differ only in a value.
pub fn each<T>(
    title: &str,
    unit: &str,
    rounds: usize,
    cases: &[(impl AsRef<str>, T)],
    measure: impl Fn(&T) -> f64,
) {
    let mut turns: Vec<_> = cases.iter().map(|(_, case)| || measure(case)).collect();
    let mut contenders: Vec<Contender<'_>> = cases
        .iter()
        .zip(&mut turns)
        .map(|((label, _), turn)| (label.as_ref(), turn as _))
        .collect();
    compare(title, unit, rounds, &mut contenders);
}

/// A number from the `status` file in a directory of `/proc`.
pub fn status_field(directory: impl AsRef<Path>, name: &str) -> f64 {
    let status = fs::read_to_string(directory.as_ref().join("status")).unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
        .unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

pub fn resident_kib(process: &Process) -> f64 {
    status_field(format!("/proc/{}", process.pid()), "VmRSS")
}

/// `ONLY` in the environment skips every title that does not contain it.
pub fn is_wanted(title: &str) -> bool {
    std::env::var("ONLY").map_or(true, |wanted| title.contains(&wanted))
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [
        values[last / 4],
        values[last / 2].midpoint(values[last.div_ceil(2)]),
        values[last - last / 4],
    ]
}
