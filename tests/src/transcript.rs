//! What a child has written so far.

use std::io::{self, Read, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use crate::CEILING;

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

#[derive(Default)]
struct Written {
    streams: [Vec<u8>; 2],
    open: usize,
}

impl Written {
    fn texts(&self) -> [String; 2] {
        let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
        self.streams.each_ref().map(text)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Transcript(Arc<(Mutex<Written>, Condvar)>);

impl Transcript {
    /// Copies `source` into the transcript, on a thread, until it ends.
    pub(crate) fn record(&self, stream: Stream, mut source: impl Read + Send + 'static) {
        self.update(|written| written.open += 1);
        let mut recorder = Recorder(self.clone(), stream);
        thread::spawn(move || {
            // On Linux a pty ends with an error rather than with end-of-file.
            let _ = io::copy(&mut source, &mut recorder);
            recorder.0.update(|written| written.open -= 1);
        });
    }

    /// Waits until `search` finds something in either stream.
    #[track_caller]
    pub(crate) fn find<T>(&self, wanted: &str, search: impl Fn(&str) -> Option<T>) -> T {
        self.wait(&format!("{wanted:?}"), |written| {
            written.texts().iter().find_map(|text| search(text))
        })
    }

    /// Waits until both streams have ended, and returns stdout and stderr.
    #[track_caller]
    pub(crate) fn finish(&self) -> [String; 2] {
        self.wait("the process to end", |written| {
            (written.open == 0).then(|| written.texts())
        })
    }

    #[track_caller]
    fn wait<T>(&self, wanted: &str, check: impl Fn(&Written) -> Option<T>) -> T {
        let (written, changed) = &*self.0;
        let pending = |written: &mut Written| written.open > 0 && check(written).is_none();
        let (written, _) = changed
            .wait_timeout_while(written.lock().unwrap(), CEILING, pending)
            .unwrap();
        if let Some(found) = check(&written) {
            return found;
        }
        let why = match written.open {
            0 => "the output ended",
            _ => "time ran out",
        };
        let [stdout, stderr] = written.texts();
        drop(written);
        panic!("{why} while waiting for {wanted}\n--- stdout\n{stdout}--- stderr\n{stderr}");
    }

    fn update(&self, change: impl FnOnce(&mut Written)) {
        let (written, changed) = &*self.0;
        change(&mut written.lock().unwrap());
        changed.notify_all();
    }
}

struct Recorder(Transcript, Stream);

impl Write for Recorder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let stream = self.1 as usize;
        self.0
            .update(|written| written.streams[stream].extend_from_slice(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
