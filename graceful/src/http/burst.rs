//! Joins small events that are ready together, as when a client catches up after reconnecting.
//!
//! hyper writes at most 16 chunks at a time, and with TCP_NODELAY each write is a packet.

use std::mem;
use std::task::{Context, Poll};

use bytes::{Bytes, BytesMut};
use hyper::body::Frame;

use super::BoxError;

pub(super) type Next = Option<Result<Frame<Bytes>, BoxError>>;

/// This many events with no wait between them begin a burst. Until then, nothing looks ahead.
const RUN_UP: usize = 16;
/// A larger chunk is not worth copying.
const SMALL: usize = 512;
/// Few, since a stream that never waits is then written only once in 16 times this many events.
const MOST_JOINED: usize = 4;

#[derive(Default)]
pub(super) struct Burst {
    /// Frames since the stream last had to wait.
    run: usize,
    /// What stopped the last join, and is yet to be passed on.
    held: Option<Box<Poll<Next>>>,
}

impl Burst {
    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    /// The next of what `poll` yields. It never waits for more to join.
    #[inline]
    pub fn poll(
        &mut self,
        cx: &mut Context<'_>,
        mut poll: impl FnMut(&mut Context<'_>) -> Poll<Next>,
    ) -> Poll<Next> {
        let first = match self.held.take() {
            None => poll(cx),
            Some(held) => {
                // The wake-up for a wait that was held may have come and gone.
                if held.is_pending() {
                    cx.waker().wake_by_ref();
                }
                *held
            }
        };
        // hyper discards what it has yet to write when a body fails. A wait makes it write first.
        if matches!(first, Poll::Ready(Some(Err(_)))) && mem::take(&mut self.run) > 0 {
            self.held = Some(Box::new(first));
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.run = if first.is_ready() { self.run + 1 } else { 0 };
        let Some(start) = small(&first).filter(|_| self.run > RUN_UP) else {
            return first;
        };
        let mut joined = BytesMut::with_capacity(MOST_JOINED * start.len());
        joined.extend_from_slice(start);
        for _ in 1..MOST_JOINED {
            let next = poll(cx);
            let Some(more) = small(&next) else {
                self.held = Some(Box::new(next));
                break;
            };
            joined.extend_from_slice(more);
        }
        Poll::Ready(Some(Ok(Frame::data(joined.freeze()))))
    }
}

fn small(next: &Poll<Next>) -> Option<&Bytes> {
    match next {
        Poll::Ready(Some(Ok(frame))) => frame.data_ref().filter(|data| data.len() <= SMALL),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::task::{Wake, Waker};

    use super::*;

    #[derive(Default)]
    struct Wakes(AtomicUsize);

    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// What comes of `script` after a run-up, and how often that woke the task. The words "wait",
    /// "fail" and "end" are not data.
    fn after_a_run_up(script: &str) -> (String, usize) {
        let script = "- ".repeat(RUN_UP) + script;
        let steps = script.split(' ').map(|step| match step {
            "wait" => Poll::Pending,
            "fail" => Poll::Ready(Some(Err("fail".into()))),
            "end" => Poll::Ready(None),
            data => Poll::Ready(Some(Ok(Frame::data(data.to_owned().into())))),
        });
        let mut steps = steps.peekable();
        let (mut burst, mut seen, wakes) = (Burst::default(), Vec::new(), Arc::<Wakes>::default());
        let waker = Waker::from(wakes.clone());
        while steps.peek().is_some() || burst.is_holding() {
            let cx = &mut Context::from_waker(&waker);
            seen.push(match burst.poll(cx, |_| steps.next().unwrap()) {
                Poll::Pending => "wait".to_owned(),
                Poll::Ready(None) => "end".to_owned(),
                Poll::Ready(Some(Err(error))) => error.to_string(),
                Poll::Ready(Some(Ok(frame))) => {
                    String::from_utf8(frame.into_data().unwrap().into()).unwrap()
                }
            });
        }
        assert_eq!(seen[..RUN_UP], ["-"; RUN_UP]);
        (seen[RUN_UP..].join(" "), wakes.0.load(Ordering::Relaxed))
    }

    #[test]
    fn a_few_small_events_are_joined_and_all_else_keeps_its_place() {
        assert_eq!(after_a_run_up("a b c d e end").0, "abcd e end");
        assert_eq!(after_a_run_up("a b fail"), ("ab wait fail".to_owned(), 1));
        let large = "x".repeat(SMALL + 1);
        let script = format!("a {large} {large} b end");
        assert_eq!(after_a_run_up(&script).0, script);
    }

    #[test]
    fn a_wait_is_passed_on_with_a_wake_up_and_ends_the_burst() {
        let expected = ("ab wait c d wait end".to_owned(), 1);
        assert_eq!(after_a_run_up("a b wait c d wait end"), expected);
    }
}
