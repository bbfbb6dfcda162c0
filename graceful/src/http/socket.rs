//! A connection's socket, which tells its driver when bytes move.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::listener::Stream;
use super::traffic::Traffic;
use super::unsent::has_unsent;
use crate::lifecycle::Handle;
use crate::stage::{Reached, Stage};
use crate::track::Hold;

/// How an HTTP/2 connection starts. Until hyper has it all, a goodbye sends no GOAWAY.
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

/// Up to this size, copying slices together for `send` costs less than the kernel's `writev`.
const GATHERED: usize = 2048;

/// Runs `$call` on whichever kind of stream this is.
macro_rules! on_stream {
    ($any:expr, $stream:ident => $call:expr) => {
        match $any {
            Stream::Tcp($stream) => $call,
            #[cfg(unix)]
            Stream::Unix($stream) => $call,
        }
    };
}

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
}

pub(super) struct Socket {
    stream: Stream,
    traffic: Arc<Traffic>,
    has_read: bool,
    resets_on_close: bool,
    is_shut: bool,
    /// For each [`Direction`], since an upgraded socket may be split between two tasks.
    cut: Option<Box<[Reached<Handle>; 2]>>,
    /// An upgrade takes the socket to a task that is not ours. The drain still waits for it.
    _hold: Hold,
}

impl Socket {
    pub fn new(stream: Stream, traffic: Arc<Traffic>, hold: Hold) -> Self {
        Self {
            stream,
            traffic,
            has_read: false,
            resets_on_close: false,
            is_shut: false,
            cut: None,
            _hold: hold,
        }
    }

    fn raw(&self) -> SockRef<'_> {
        on_stream!(&self.stream, stream => SockRef::from(stream))
    }

    /// A reset tells the client that a body is not whole. It is set up ahead of time, since the
    /// process may have to exit without dropping the socket.
    #[inline]
    fn reset_on_close(&mut self, resets: bool) {
        if std::mem::replace(&mut self.resets_on_close, resets) != resets {
            let _ = self.raw().set_linger(resets.then_some(Duration::ZERO));
        }
    }

    /// The cut cannot cancel whoever has an upgraded socket, so it breaks the socket instead.
    #[inline(always)]
    fn check_cut(&mut self, direction: Direction, cx: &mut Context<'_>) -> io::Result<()> {
        if self.traffic.flags.is_upgraded.get() {
            self.watch_cut(direction, cx)
        } else {
            Ok(())
        }
    }

    fn watch_cut(&mut self, direction: Direction, cx: &mut Context<'_>) -> io::Result<()> {
        let lifecycle = self.traffic.lifecycle();
        let cut = self.cut.get_or_insert_with(|| {
            Box::new([(); 2].map(|()| lifecycle.clone().reached(Stage::Cut)))
        });
        match Pin::new(&mut cut[direction as usize]).poll(cx) {
            Poll::Ready(()) => Err(io::Error::new(
                io::ErrorKind::ConnectionAborted,
                "the drain deadline has passed",
            )),
            Poll::Pending => Ok(()),
        }
    }

    /// An HTTP/2 client writes as it reads. Once we have closed, that draws a reset, which loses
    /// the end of its response. So it closes first, unless the driver runs out of patience.
    fn poll_hang_up(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let mut discarded = [MaybeUninit::uninit(); 1024];
        loop {
            let mut buffer = ReadBuf::uninit(&mut discarded);
            if ready!(self.as_mut().poll_read(cx, &mut buffer)).is_err()
                || buffer.filled().is_empty()
            {
                return Poll::Ready(());
            }
        }
    }

    #[inline(always)]
    fn write(
        &mut self,
        cx: &mut Context<'_>,
        write: impl FnOnce(&mut Stream, &mut Context<'_>) -> Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        self.check_cut(Direction::Write, cx)?;
        self.reset_on_close(self.traffic.flags.ends_by_close.get());
        let poll = write(&mut self.stream, cx);
        self.traffic.flags.write_blocked.set(poll.is_pending());
        if poll.is_ready() {
            self.traffic.flags.wrote.set(true);
        }
        poll
    }
}

impl AsyncRead for Socket {
    #[inline]
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (this, before) = (&mut *self, buffer.filled().len());
        this.check_cut(Direction::Read, cx)?;
        let poll = on_stream!(&mut this.stream, stream => Pin::new(stream).poll_read(cx, buffer));
        let (flags, bytes) = (&this.traffic.flags, &buffer.filled()[before..]);
        if !bytes.is_empty() {
            flags.read.set(true);
            if !std::mem::replace(&mut this.has_read, true) && bytes.starts_with(PREFACE) {
                flags.is_http2.set(true);
            }
        } else if flags.last_look.take() {
            // A starved runtime has yet to hear of these bytes.
            let has_unread = matches!(this.raw().peek(&mut [MaybeUninit::uninit()]), Ok(1));
            flags.has_unsent.set(
                flags.is_http2.get()
                    && this.traffic.lifecycle().stages.has_reached(Stage::Draining)
                    && has_unsent(&this.raw()),
            );
            if has_unread || flags.has_unsent.get() {
                flags.read.set(true);
            }
        }
        poll
    }
}

impl AsyncWrite for Socket {
    #[inline]
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.get_mut().write(
            cx,
            |any, cx| on_stream!(any, stream => Pin::new(stream).poll_write(cx, bytes)),
        )
    }

    #[inline]
    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if let [only] = slices {
            return self.poll_write(cx, only);
        }
        if slices.iter().map(|slice| slice.len()).sum::<usize>() <= GATHERED {
            let mut space = [MaybeUninit::uninit(); GATHERED];
            let mut gathered = ReadBuf::uninit(&mut space);
            slices.iter().for_each(|slice| gathered.put_slice(slice));
            return self.poll_write(cx, gathered.filled());
        }
        self.get_mut().write(
            cx,
            |any, cx| on_stream!(any, stream => Pin::new(stream).poll_write_vectored(cx, slices)),
        )
    }

    fn is_write_vectored(&self) -> bool {
        on_stream!(&self.stream, stream => stream.is_write_vectored())
    }

    #[inline]
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        on_stream!(&mut self.stream, stream => Pin::new(stream).poll_flush(cx))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.reset_on_close(false);
        if !self.is_shut {
            ready!(on_stream!(&mut self.stream, stream => Pin::new(stream).poll_shutdown(cx)))?;
            self.is_shut = true;
        }
        let traffic = &self.traffic;
        if traffic.flags.is_http2.get() && traffic.lifecycle().stages.has_reached(Stage::Stopping) {
            ready!(self.poll_hang_up(cx));
        }
        Poll::Ready(Ok(()))
    }
}
