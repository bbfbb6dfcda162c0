//! The file in which the service records what it did.

use std::fs::File;
use std::io::{self, Write};

pub struct Journal(File);

impl Journal {
    pub fn open(path: &str) -> io::Result<Self> {
        File::options()
            .create(true)
            .append(true)
            .open(path)
            .map(Self)
    }

    /// One write, so that lines from different threads never mix.
    pub fn record(&self, event: &str) {
        let line = format!("{event}\n");
        (&self.0)
            .write_all(line.as_bytes())
            .expect("append to the journal");
    }
}
