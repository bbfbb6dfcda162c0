//! The platforms' ways to name a signal.

use crate::document::shown;
use crate::{Error, StopSignal};

/// Linux's numbers, which every platform here runs on.
const NUMBERS: [(&str, &str); 7] = [
    ("1", "HUP"),
    ("2", "INT"),
    ("3", "QUIT"),
    ("9", "KILL"),
    ("10", "USR1"),
    ("12", "USR2"),
    ("15", "TERM"),
];

impl StopSignal {
    pub(crate) fn by_default(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            setting: "the platform's default".to_owned(),
        }
    }

    /// From `SIGTERM`, `TERM` or `15`.
    pub(crate) fn read(setting: &str, text: &str) -> Result<Self, Error> {
        let numbered = NUMBERS.iter().find(|(number, _)| *number == text);
        let name = numbered.map_or(text.strip_prefix("SIG").unwrap_or(text), |(_, name)| name);
        if NUMBERS.iter().any(|(_, known)| *known == name) && name != "KILL" {
            Ok(Self {
                name: name.to_owned(),
                setting: format!("`{setting}`"),
            })
        } else {
            Err(format!(
                "`{setting}` is {}, which is no signal that can begin a shutdown; use SIGTERM",
                shown(&text.into())
            ))
        }
    }
}
