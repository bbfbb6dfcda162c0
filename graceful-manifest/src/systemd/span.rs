//! systemd's time spans, such as `1min 30s`.

use std::time::Duration;

use crate::duration::{DAY, Decimal, HOUR, MINUTE, SECOND, from_nanos, take_while};

const MICROSECOND: u128 = 1_000;
const UNITS: [(&[&str], u128); 9] = [
    (&["usec", "us", "µs", "μs"], MICROSECOND),
    (&["msec", "ms"], 1_000_000),
    (&["seconds", "second", "sec", "s", ""], SECOND),
    (&["minutes", "minute", "min", "m"], MINUTE),
    (&["hours", "hour", "hr", "h"], HOUR),
    (&["days", "day", "d"], DAY),
    (&["weeks", "week", "w"], 7 * DAY),
    (&["months", "month", "M"], 2_629_800 * SECOND),
    (&["years", "year", "y"], 31_557_600 * SECOND),
];

#[derive(Debug, PartialEq)]
pub enum Span {
    Finite(Duration),
    Infinite,
}

pub fn parse(text: &str) -> Option<Span> {
    let (mut text, mut micros) = (text.trim_ascii(), 0_u64);
    if text == "infinity" {
        return Some(Span::Infinite);
    }
    loop {
        text = text
            .strip_prefix('+')
            .filter(|rest| !rest.starts_with('.'))
            .unwrap_or(text);
        let number = Decimal::take(&mut text).filter(|number| number.fraction != Some(""))?;
        let gap = take_while(&mut text, |letter| letter.is_ascii_whitespace());
        let name = take_while(&mut text, char::is_alphabetic);
        // Two numbers need something between them.
        if gap.is_empty() && name.is_empty() && !text.is_empty() {
            return None;
        }
        let (_, unit) = UNITS.iter().find(|(names, _)| names.contains(&name))?;
        let part = micros_in(&number, (unit / MICROSECOND) as u64)?;
        micros = micros
            .checked_add(part)
            .filter(|micros| *micros < u64::MAX)?;
        text = text.trim_ascii_start();
        if text.is_empty() {
            return from_nanos(u128::from(micros) * MICROSECOND).map(Span::Finite);
        }
    }
}

/// As systemd counts: a number has a limit, and each digit of a fraction is rounded down by itself.
fn micros_in(number: &Decimal, unit: u64) -> Option<u64> {
    let whole = match number.whole {
        "" => 0,
        digits => digits.parse::<i64>().ok()?.unsigned_abs(),
    };
    let mut place = unit;
    let fraction = number.fraction.unwrap_or_default().bytes().map(|digit| {
        place /= 10;
        u64::from(digit - b'0') * place
    });
    (whole < u64::MAX / unit).then(|| whole * unit + fraction.sum::<u64>())
}
