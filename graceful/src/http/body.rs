//! A response body, which keeps its request in flight until the last byte is written.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::{Buf, Bytes};
use hyper::body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;

use super::BoxError;
use super::endless::Endless;
use super::traffic::Ticket;

pin_project! {
    pub(super) struct TrackedBody<B> {
        #[pin]
        body: Option<B>,
        endless: Option<Box<Endless>>,
        tunnel: Option<Arc<Ticket>>,
        ticket: Ticket,
    }
}

impl<B> TrackedBody<B> {
    pub fn new(body: Option<B>, endless: Option<Box<Endless>>, ticket: Ticket) -> Self {
        Self {
            body,
            endless,
            tunnel: None,
            ticket,
        }
    }

    /// The body of a response that upgrades an HTTP/2 stream, which hyper never reads.
    pub fn tunnel(ticket: Ticket) -> Self {
        let tunnel = Some(super::tunnel::offer(&ticket));
        Self {
            tunnel,
            ..Self::new(None, None, ticket)
        }
    }
}

impl<B: Body<Error: Into<BoxError>>> Body for TrackedBody<B> {
    type Data = Chunk;
    type Error = BoxError;

    #[inline]
    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Chunk>, BoxError>>> {
        let this = self.project();
        let (Some(body), ticket) = (this.body.as_pin_mut(), &*this.ticket) else {
            return Poll::Ready(None);
        };
        let mut endless = this.endless.as_deref_mut();
        if let Some(endless) = &mut endless
            && endless.is_due_to_end()
        {
            return Poll::Ready(endless.end(ticket).map(Ok));
        }
        let Poll::Ready(frame) = body.poll_frame(cx) else {
            return endless.map_or(Poll::Pending, |endless| {
                endless.poll_quiet(cx, ticket).map(|last| last.map(Ok))
            });
        };
        let chunk = |mut data: B::Data| {
            let mut bytes = data.copy_to_bytes(data.remaining());
            if let Some(endless) = endless {
                endless.pass(&mut bytes);
            }
            Chunk {
                bytes,
                _ticket: ticket.traffic.flags.is_http2.get().then(|| ticket.clone()),
            }
        };
        Poll::Ready(match frame {
            Some(Ok(frame)) => Some(Ok(frame.map_data(chunk))),
            Some(Err(error)) => Some(Err(error.into())),
            None => None,
        })
    }

    fn is_end_stream(&self) -> bool {
        self.body.as_ref().is_none_or(B::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.body
            .as_ref()
            .map_or(SizeHint::with_exact(0), B::size_hint)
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
