//! Holding back what a client writes, to play a slow network or a dead peer.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use futures_util::task::AtomicWaker;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::transport::Stream;

pub(super) struct Valve {
    allowance: AtomicUsize,
    writer: AtomicWaker,
}

impl Valve {
    /// An open valve, and `stream` with its writes going through it.
    pub fn fit(stream: Box<dyn Stream>) -> (Arc<Self>, impl Stream) {
        let valve = Arc::new(Self {
            allowance: usize::MAX.into(),
            writer: AtomicWaker::new(),
        });
        (valve.clone(), Valved { stream, valve })
    }

    pub fn shut_after(&self, bytes: usize) {
        self.allowance.store(bytes, Relaxed);
        self.writer.wake();
    }

    pub fn open(&self) {
        self.shut_after(usize::MAX);
    }
}

struct Valved {
    stream: Box<dyn Stream>,
    valve: Arc<Valve>,
}

impl AsyncRead for Valved {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Valved {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.valve.writer.register(cx.waker());
        let allowed = match self.valve.allowance.load(Relaxed) {
            0 => return Poll::Pending,
            allowance => &bytes[..bytes.len().min(allowance)],
        };
        let written = ready!(Pin::new(&mut self.stream).poll_write(cx, allowed))?;
        self.valve.allowance.fetch_sub(written, Relaxed);
        Poll::Ready(Ok(written))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
