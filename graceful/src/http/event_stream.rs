//! Recognising server-sent events, and where one ends.

use hyper::HeaderMap;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};

/// A compressed stream has no visible events, and ending it would tear its trailer.
pub(super) fn is_plain_event_stream(headers: &HeaderMap) -> bool {
    let is = |name, expected: &str| {
        let value = headers.get(name)?.to_str().ok()?;
        Some(
            value
                .split(';')
                .next()?
                .trim()
                .eq_ignore_ascii_case(expected),
        )
    };
    is(CONTENT_TYPE, "text/event-stream") == Some(true)
        && is(CONTENT_ENCODING, "identity") != Some(false)
        && !headers.contains_key(CONTENT_LENGTH)
}

/// Where an event stream stands. Lines end in LF, CR or CRLF, and a blank one ends an event.
#[derive(Default)]
pub(super) struct Position {
    in_line: bool,
    in_event: bool,
    after_cr: bool,
}

impl Position {
    pub fn is_between_events(&self) -> bool {
        !self.in_line && !self.in_event
    }

    /// Returns how many of `bytes` belong to the event that has begun.
    pub fn pass_rest_of_event(&mut self, bytes: &[u8]) -> usize {
        for (passed, &byte) in bytes.iter().enumerate() {
            if self.is_between_events() && !(self.after_cr && byte == b'\n') {
                return passed;
            }
            self.pass(&[byte]);
        }
        bytes.len()
    }

    #[inline]
    pub fn pass(&mut self, bytes: &[u8]) {
        if bytes.ends_with(b"\n\n") {
            *self = Self::default();
            return;
        }
        for &byte in bytes {
            match byte {
                b'\n' if self.after_cr => {}
                b'\n' | b'\r' => {
                    self.in_event &= self.in_line;
                    self.in_line = false;
                }
                _ => {
                    // A line that starts with a colon is a comment, which begins no event.
                    self.in_event |= !self.in_line && byte != b':';
                    self.in_line = true;
                }
            }
            self.after_cr = byte == b'\r';
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_an_event_is_found_however_the_stream_is_split() {
        let between = [
            "",
            "data: a\n\n",
            "data: a\r\n\r\n",
            "data: a\r\r",
            ": ping\n",
            "data\n\n:\r\n",
        ];
        let within = [
            "d",
            "data: a\n",
            "data: a\r\n",
            "data: a\r",
            "data: a\n: ping\n",
            ": pi",
        ];
        for (streams, expected) in [(between, true), (within, false)] {
            for stream in streams {
                for split in 0..=stream.len() {
                    let mut position = Position::default();
                    position.pass(&stream.as_bytes()[..split]);
                    position.pass(&stream.as_bytes()[split..]);
                    assert_eq!(
                        position.is_between_events(),
                        expected,
                        "{stream:?} at {split}"
                    );
                }
            }
        }
    }
}
