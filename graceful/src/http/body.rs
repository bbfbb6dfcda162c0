//! A response body, which keeps its request in flight until the last byte is written.

use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Buf, Bytes};
use hyper::body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;

use super::BoxError;
use super::endless::Endless;
use super::traffic::Ticket;

pub(super) type Polled<Data> = Poll<Option<Result<Frame<Data>, BoxError>>>;

pin_project! {
    pub(super) struct TrackedBody<B> {
        #[pin]
        body: B,
        endless: Option<Box<Endless>>,
        ticket: Ticket,
    }
}

impl<B> TrackedBody<B> {
    pub fn new(body: B, endless: Option<Box<Endless>>, ticket: Ticket) -> Self {
        Self {
            body,
            endless,
            ticket,
        }
    }
}

impl<B: Body<Error: Into<BoxError>>> Body for TrackedBody<B> {
    type Data = Chunk;
    type Error = BoxError;

    #[inline]
    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Polled<Chunk> {
        let this = self.project();
        let (body, ticket) = (this.body, &*this.ticket);
        let next = |cx: &mut Context<'_>| {
            let poll = body.poll_frame(cx).map_err(Into::into);
            poll.map_ok(|frame| frame.map_data(|mut data| data.copy_to_bytes(data.remaining())))
        };
        let poll = match this.endless {
            Some(endless) => endless.poll_frame(cx, ticket, next),
            None => next(cx),
        };
        let chunk = |bytes| Chunk {
            bytes,
            _ticket: ticket.traffic.flags.is_http2.get().then(|| ticket.clone()),
        };
        poll.map_ok(|frame| frame.map_data(chunk))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// HTTP/2 drops a body while its chunks still wait for the peer's window, with the socket quiet.
/// In HTTP/1 only the socket can hold a chunk up, and that is seen there.
pub(super) struct Chunk {
    bytes: Bytes,
    _ticket: Option<Ticket>,
}

impl Buf for Chunk {
    #[inline]
    fn remaining(&self) -> usize {
        self.bytes.remaining()
    }

    #[inline]
    fn chunk(&self) -> &[u8] {
        self.bytes.chunk()
    }

    #[inline]
    fn advance(&mut self, count: usize) {
        self.bytes.advance(count);
    }
}
