//! Text for people, in a `const` or at run time.

use std::fmt::{self, Write};
use std::time::Duration;

/// A string that a `const fn` can build. What does not fit is left out.
pub(crate) struct Text<const CAPACITY: usize> {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl<const CAPACITY: usize> Text<CAPACITY> {
    pub const fn new() -> Self {
        Self {
            bytes: [0; CAPACITY],
            len: 0,
        }
    }

    pub const fn room(&self) -> usize {
        CAPACITY - self.len
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => panic!("only whole strings are added"),
        }
    }

    pub const fn push(&mut self, text: &str) -> &mut Self {
        if text.len() <= self.room() {
            let (_, free) = self.bytes.split_at_mut(self.len);
            free.split_at_mut(text.len())
                .0
                .copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
        self
    }

    /// The spaces that would fill out `text` to `width`.
    pub const fn pad(&mut self, text: &str, width: usize) -> &mut Self {
        let mut used = text.len();
        while used < width {
            self.push(" ");
            used += 1;
        }
        self
    }

    pub const fn number(&mut self, number: u128) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        let (_, from_digit) = "0123456789".split_at((number % 10) as usize);
        self.push(from_digit.split_at(1).0)
    }

    /// Exact, and as an attribute would take it: `1.5s`, `250ms`.
    pub const fn duration(&mut self, length: Duration) -> &mut Self {
        let (mut place, unit) = match length.as_nanos() {
            1..1_000_000_000 => (1_000_000, "ms"),
            _ => (1_000_000_000, "s"),
        };
        let mut fraction = length.as_nanos() % place;
        self.number(length.as_nanos() / place);
        if fraction > 0 {
            self.push(".");
        }
        while fraction > 0 {
            place /= 10;
            self.number(fraction / place);
            fraction %= place;
        }
        self.push(unit)
    }
}

/// Holds any duration.
pub(crate) type Short = Text<40>;

/// Shows a measured duration to three digits or so.
pub(crate) struct Rounded(pub Duration);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = self.0.subsec_micros();
        let step = match self.0.as_millis() {
            0..10 => 10,
            _ => 1_000,
        };
        let rounded = Duration::new(self.0.as_secs(), (micros - micros % step) * 1_000);
        f.pad(Short::new().duration(rounded).as_str())
    }
}

/// Shows a user's text so that it cannot forge a log line or drive a terminal.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| {
            if letter.is_control() {
                write!(f, "{}", letter.escape_default())
            } else {
                f.write_char(letter)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_back_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let length = Duration::from_nanos(random.u64(..1 << 54) >> random.u32(..54));
            let mut text = Short::new();
            let text = text.duration(length).as_str();
            assert_eq!(humantime::parse_duration(text), Ok(length), "{text}");
        }
    }

    #[test]
    fn measured_durations_are_short() {
        let shown = |nanos| Rounded(Duration::from_nanos(nanos)).to_string();
        assert_eq!(shown(0), "0s");
        assert_eq!(shown(123_456), "0.12ms");
        assert_eq!(shown(12_345_678), "12ms");
        assert_eq!(shown(1_500_999_999), "1.5s");
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(Escaped("é\n\x1b[2J").to_string(), "é\\n\\u{1b}[2J");
    }

    #[test]
    fn a_full_buffer_never_splits_a_character() {
        assert_eq!(
            Text::<3>::new().push("é").push("é").push("!").as_str(),
            "é!"
        );
    }
}
