//! Streams that never end by themselves, and whose clients reconnect.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use hyper::body::Frame;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Response};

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
    /// Whether the drain had begun when the body was last polled.
    is_draining: bool,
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
            is_draining: false,
        }))
    }

    /// Call before each poll of the body. A health `Watch` is still polled, so that its client
    /// hears NOT_SERVING.
    #[inline]
    pub fn is_due_to_end(&mut self) -> bool {
        self.is_draining = self.draining.is_reached();
        match &self.kind {
            Kind::Events(position) => self.is_draining && position.is_between_events(),
            Kind::HealthWatch => false,
            Kind::Ended => true,
        }
    }

    /// Follows the stream. In the drain, it cuts `bytes` off where their first event ends.
    #[inline]
    pub fn pass(&mut self, bytes: &mut Bytes) {
        match &mut self.kind {
            Kind::Events(position) if self.is_draining => {
                bytes.truncate(position.pass_rest_of_event(bytes))
            }
            Kind::Events(position) => position.pass(bytes),
            Kind::HealthWatch | Kind::Ended => {}
        }
    }

    /// Call when the body has nothing to send. Ready with any last frame, if it is to end.
    pub fn poll_quiet<D>(
        &mut self,
        cx: &mut Context<'_>,
        ticket: &Ticket,
    ) -> Poll<Option<Frame<D>>> {
        let is_mid_event =
            matches!(&self.kind, Kind::Events(position) if !position.is_between_events());
        if is_mid_event || Pin::new(&mut self.draining).poll(cx).is_pending() {
            return Poll::Pending;
        }
        // The stage began after the body was polled. It must have one more look, knowing that.
        if !self.is_draining {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(self.end(ticket))
    }

    /// Ends the stream, and returns any last frame.
    #[cold]
    pub fn end<D>(&mut self, ticket: &Ticket) -> Option<Frame<D>> {
        let last = match std::mem::replace(&mut self.kind, Kind::Ended) {
            Kind::Ended => return None,
            Kind::Events(_) => None,
            Kind::HealthWatch => {
                let ok = (
                    HeaderName::from_static("grpc-status"),
                    HeaderValue::from_static("0"),
                );
                Some(Frame::trailers(HeaderMap::from_iter([ok])))
            }
        };
        let name = format!("stream {}", ticket.name());
        *ticket
            .traffic
            .lifecycle()
            .incidents
            .lock()
            .ended
            .entry(name)
            .or_default() += 1;
        last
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

    #[inline]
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
