//! Streams that never end by themselves, and whose clients reconnect.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use hyper::body::Frame;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Response};

use super::body::Polled;
use super::exchange::Asked;
use super::traffic::Ticket;
use crate::lifecycle::Handle;
use crate::stage::{Reached, Stage};

pub(super) const HEALTH_WATCH: &str = "/grpc.health.v1.Health/Watch";

/// A response extension that keeps an event stream from being ended at `draining`.
///
/// Use it for a `GET` whose stream will end by itself, and cannot be resumed.
///
/// ```
/// use axum::{Extension, body::Body, response::IntoResponse};
///
/// fn progress(events: Body) -> impl IntoResponse {
///     (Extension(graceful::http::LetFinish), [("content-type", "text/event-stream")], events)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LetFinish;

enum Kind {
    Events(Position),
    HealthWatch,
    Ended,
}

pub(super) struct Endless {
    kind: Kind,
    draining: Reached<Handle>,
}

impl Endless {
    pub fn of<B>(asked: Asked, response: &Response<B>, lifecycle: &Handle) -> Option<Box<Self>> {
        let kind = match asked {
            _ if response.extensions().get::<LetFinish>().is_some() => return None,
            Asked::Get if is_plain_event_stream(response.headers()) => {
                Kind::Events(Position::default())
            }
            Asked::HealthWatch => Kind::HealthWatch,
            _ => return None,
        };
        Some(Box::new(Self {
            kind,
            draining: lifecycle.clone().reached(Stage::Draining),
        }))
    }

    /// The frames from `next`, until `draining`.
    pub fn poll_frame(
        &mut self,
        cx: &mut Context<'_>,
        ticket: &Ticket,
        next: impl FnOnce(&mut Context<'_>) -> Polled<Bytes>,
    ) -> Polled<Bytes> {
        let is_draining = ticket
            .traffic
            .lifecycle()
            .stages
            .has_reached(Stage::Draining);
        let (poll, may_end) = match &mut self.kind {
            Kind::Ended => return Poll::Ready(None),
            Kind::Events(position) if is_draining && position.is_between_events() => {
                (Poll::Pending, true)
            }
            Kind::Events(position) => {
                let mut poll = next(cx);
                if let Poll::Ready(Some(Ok(frame))) = &mut poll
                    && let Some(bytes) = frame.data_mut()
                {
                    if is_draining {
                        // The chunks of a relayed stream may never end where an event does.
                        bytes.truncate(position.pass_rest_of_event(bytes));
                    } else {
                        position.pass(bytes);
                    }
                }
                (poll, position.is_between_events())
            }
            // What it has to say goes first, so that the client hears NOT_SERVING.
            Kind::HealthWatch => (next(cx), true),
        };
        if poll.is_ready() || !may_end || Pin::new(&mut self.draining).poll(cx).is_pending() {
            return poll;
        }
        // The stage may have begun since `next` looked. Look once more, knowing that it has.
        if !is_draining {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        let name = format!("stream {}", ticket.name());
        *ticket
            .traffic
            .lifecycle()
            .incidents
            .lock()
            .ended
            .entry(name)
            .or_default() += 1;
        Poll::Ready(match std::mem::replace(&mut self.kind, Kind::Ended) {
            Kind::HealthWatch => {
                let ok = (
                    HeaderName::from_static("grpc-status"),
                    HeaderValue::from_static("0"),
                );
                Some(Ok(Frame::trailers(HeaderMap::from_iter([ok]))))
            }
            _ => None,
        })
    }
}

/// A compressed stream has no visible events, and ending it would tear its trailer.
fn is_plain_event_stream(headers: &HeaderMap) -> bool {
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
struct Position {
    in_line: bool,
    in_event: bool,
    after_cr: bool,
}

impl Position {
    fn is_between_events(&self) -> bool {
        !self.in_line && !self.in_event
    }

    /// Returns how many of `bytes` belong to the event that has begun.
    fn pass_rest_of_event(&mut self, bytes: &[u8]) -> usize {
        for (passed, &byte) in bytes.iter().enumerate() {
            if self.is_between_events() && !(self.after_cr && byte == b'\n') {
                return passed;
            }
            self.pass(&[byte]);
        }
        bytes.len()
    }

    fn pass(&mut self, bytes: &[u8]) {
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
