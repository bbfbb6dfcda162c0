//! The platforms' ways to write a length of time.

use std::time::Duration;

pub const SECOND: u128 = 1_000_000_000;
pub const MINUTE: u128 = 60 * SECOND;
pub const HOUR: u128 = 60 * MINUTE;
pub const DAY: u128 = 24 * HOUR;

/// Digits past this many in a fraction cannot add a nanosecond.
const FRACTION_DIGITS: usize = 18;

/// A number such as `1`, `1.5`, `.5` or `1.`.
pub struct Decimal<'a> {
    pub whole: &'a str,
    /// `None` if there is no point.
    pub fraction: Option<&'a str>,
}

impl<'a> Decimal<'a> {
    /// Takes one off the front of `text`.
    pub fn take(text: &mut &'a str) -> Option<Self> {
        let whole = take_while(text, |letter| letter.is_ascii_digit());
        let fraction = text.strip_prefix('.').map(|rest| {
            *text = rest;
            take_while(text, |letter| letter.is_ascii_digit())
        });
        (!whole.is_empty() || fraction.is_some_and(|digits| !digits.is_empty()))
            .then_some(Self { whole, fraction })
    }

    /// This many of `unit`, in nanoseconds.
    pub fn times(&self, unit: u128) -> Option<u128> {
        let number = |digits: &str| {
            if digits.is_empty() {
                Some(0)
            } else {
                digits.parse::<u128>().ok()
            }
        };
        let fraction = self.fraction.unwrap_or_default();
        let fraction = &fraction[..fraction.len().min(FRACTION_DIGITS)];
        let part = number(fraction)? * unit / 10_u128.pow(fraction.len() as u32);
        number(self.whole)?.checked_mul(unit)?.checked_add(part)
    }
}

pub fn take_while<'a>(text: &mut &'a str, keep: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|letter| !keep(letter)).unwrap_or(text.len()));
    *text = rest;
    taken
}

pub fn from_nanos(nanos: u128) -> Option<Duration> {
    Some(Duration::new(
        (nanos / SECOND).try_into().ok()?,
        (nanos % SECOND) as u32,
    ))
}

/// Go's syntax, such as `1m30s`, with any `more` units. A negative length is refused.
pub fn go(text: &str, more: &[(&str, u128)]) -> Option<Duration> {
    let usual = [
        ("ns", 1),
        ("us", 1_000),
        ("µs", 1_000),
        ("μs", 1_000),
        ("ms", 1_000_000),
        ("s", SECOND),
        ("m", MINUTE),
        ("h", HOUR),
    ];
    let (mut text, mut total) = (text.strip_prefix('+').unwrap_or(text), 0_u128);
    if text == "0" {
        return Some(Duration::ZERO);
    }
    loop {
        let number = Decimal::take(&mut text)?;
        let name = take_while(&mut text, |letter| {
            !letter.is_ascii_digit() && letter != '.'
        });
        let (_, unit) = usual.iter().chain(more).find(|(known, _)| *known == name)?;
        total = total
            .checked_add(number.times(*unit)?)
            .filter(|total| *total <= i64::MAX as u128)?;
        if text.is_empty() {
            return from_nanos(total);
        }
    }
}

/// An operand of `sleep`, such as `5`, `0.5` or `1m`.
pub fn sleep(mut text: &str) -> Option<Duration> {
    let number = Decimal::take(&mut text)?;
    let units = [
        ("", SECOND),
        ("s", SECOND),
        ("m", MINUTE),
        ("h", HOUR),
        ("d", DAY),
    ];
    from_nanos(number.times(units.iter().find(|(name, _)| *name == text)?.1)?)
}

pub fn shown(length: Duration) -> String {
    if length.is_zero() {
        "0s".to_owned()
    } else {
        format!("{length:?}")
    }
}
