//! A response body, which keeps its request in flight until the last byte is written.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use hyper::body::{Body, Frame, SizeHint};
use pin_project_lite::pin_project;

use super::BoxError;
use super::burst::Next;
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
        let (Some(mut body), ticket) = (this.body.as_pin_mut(), &*this.ticket) else {
            return Poll::Ready(None);
        };
        let next = match this.endless.as_deref_mut() {
            None => ready!(poll_bytes(body, cx)),
            Some(endless) => ready!(endless.poll(cx, ticket, |cx| poll_bytes(body.as_mut(), cx))),
        };
        let chunk = |bytes| Chunk {
            bytes,
            _ticket: ticket.traffic.flags.is_http2.get().then(|| ticket.clone()),
        };
        Poll::Ready(next.map(|frame| Ok(frame?.map_data(chunk))))
    }

    fn is_end_stream(&self) -> bool {
        !self.endless.as_deref().is_some_and(Endless::is_holding)
            && self.body.as_ref().is_none_or(B::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        self.body
            .as_ref()
            .map_or(SizeHint::with_exact(0), B::size_hint)
    }
}

#[inline]
fn poll_bytes<B: Body<Error: Into<BoxError>>>(
    body: Pin<&mut B>,
    cx: &mut Context<'_>,
) -> Poll<Next> {
    body.poll_frame(cx)
        .map_ok(|frame| frame.map_data(|mut data| data.copy_to_bytes(data.remaining())))
        .map_err(Into::into)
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
