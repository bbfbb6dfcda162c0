//! systemd services. An `ExecStop=` has a timer of its own, so it takes nothing from the signal's.

mod drop_ins;
mod span;
mod syntax;

use std::path::{Path, PathBuf};
use std::time::Duration;

use self::span::Span;
use self::syntax::Assignment;
use crate::candidate::Candidate;
use crate::{Allowance, Error, StopSignal, document};

const DEFAULT_GRACE: Duration = Duration::from_secs(90);
const TIMEOUTS: [&str; 2] = ["TimeoutStopSec", "TimeoutSec"];
const OTHERS: [&str; 4] = ["KillSignal", "RestartKillSignal", "KillMode", "SendSIGHUP"];

/// Adds the drop-ins that it reads to `files`.
pub fn candidate(path: &Path, text: &str, files: &mut Vec<PathBuf>) -> Candidate {
    Candidate::only(Settings::read(path, text, files).and_then(|settings| settings.allowance()))
}

/// The assignments that bear on stopping, in order, each with where it stands.
struct Settings(Vec<(Assignment, String)>);

impl Settings {
    fn read(path: &Path, text: &str, files: &mut Vec<PathBuf>) -> Result<Self, Error> {
        let mut settings = Self(Vec::new());
        let mut is_service = settings.add(text, "")?;
        for drop_in in drop_ins::beside(path)? {
            let name = drop_in
                .strip_prefix(path.parent().unwrap_or(path))
                .unwrap_or(&drop_in)
                .display()
                .to_string();
            let text =
                document::text(&drop_in).map_err(|error| format!("drop-in {name}: {error}"))?;
            is_service |= settings.add(&text, &format!(" of {name}"))?;
            files.push(drop_in);
        }
        if is_service {
            Ok(settings)
        } else {
            Err("it sets nothing under `[Service]`; name a service's unit file".to_owned())
        }
    }

    /// Returns whether `text` sets anything for a service.
    fn add(&mut self, text: &str, of_file: &str) -> Result<bool, Error> {
        let mut is_service = false;
        for assignment in syntax::assignments(text) {
            is_service |= assignment.section == "Service";
            let mut known = TIMEOUTS.iter().chain(&OTHERS);
            let Some(key) = known.find(|key| key.eq_ignore_ascii_case(assignment.key.trim()))
            else {
                continue;
            };
            let place = format!("line {}{of_file}", assignment.line);
            if assignment.section != "Service" || assignment.key != *key {
                return Err(format!(
                    "systemd ignores {place}; write it as `{key}=`, under `[Service]`"
                ));
            }
            self.0.push((assignment, place));
        }
        Ok(is_service)
    }

    /// The later line wins.
    fn last(&self, keys: &[&str]) -> Option<&(Assignment, String)> {
        self.0
            .iter()
            .rfind(|(assignment, _)| keys.contains(&assignment.key.as_str()))
    }

    fn allowance(&self) -> Result<Allowance, Error> {
        let signals = self.signals()?;
        let Some((Assignment { key, value, .. }, place)) = self.last(&TIMEOUTS) else {
            let explanation = crate::explain(TIMEOUTS[0], DEFAULT_GRACE, true);
            return Ok(Allowance {
                grace: Some(DEFAULT_GRACE),
                explanation,
                signals,
            });
        };
        let (grace, explanation) = match span::parse(value) {
            Some(Span::Finite(length)) if !length.is_zero() => {
                (Some(length), crate::explain(key, length, false))
            }
            Some(_) => (None, format!("`{key}` sets no limit")),
            None => {
                let value = document::shown(&value.as_str().into());
                return Err(format!(
                    "`{key}` is {value} on {place}, which systemd ignores; write it like 30s or 1min 30s, with no quotes or comment"
                ));
            }
        };
        Ok(Allowance {
            grace,
            explanation: format!("{explanation}, on {place}"),
            signals,
        })
    }

    fn signals(&self) -> Result<Vec<StopSignal>, Error> {
        let value = |key| {
            self.last(&[key])
                .map(|(assignment, _)| assignment.value.as_str())
        };
        let signal = |key| {
            value(key)
                .map(|name| StopSignal::read(key, name))
                .transpose()
        };
        if value("KillMode") == Some("none") {
            return Err("`KillMode=none` sends the process no signal; remove it".to_owned());
        }
        let is_yes = |text: &str| {
            ["1", "y", "yes", "t", "true", "on"]
                .iter()
                .any(|yes| yes.eq_ignore_ascii_case(text))
        };
        let hang_up = value("SendSIGHUP")
            .filter(|text| is_yes(text))
            .map(|_| StopSignal::read("SendSIGHUP", "HUP"));
        let first = signal("KillSignal")?.unwrap_or_else(|| StopSignal::by_default("TERM"));
        Ok([first]
            .into_iter()
            .chain(signal("RestartKillSignal")?)
            .chain(hang_up.transpose()?)
            .collect())
    }
}
