//! Compose. `pre_stop` hooks run before the clock starts, so they take nothing from it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::Tagged;

use crate::candidate::Candidate;
use crate::document::{self, LONGEST_TEXT, field, shown};
use crate::duration::{self, DAY};
use crate::{Allowance, Error, StopSignal, interpolation};

const GRACE: &str = "stop_grace_period";
const SIGNAL: &str = "stop_signal";
const RESET: &str = "!reset";
const DEFAULT_GRACE: Duration = Duration::from_secs(10);
/// A longer chain of `extends` is a cycle.
const MOST_BASES: usize = 64;

pub fn candidates(document: &Value, text: &str) -> Option<Vec<Candidate>> {
    let mut services = Cow::Borrowed(&document["services"]);
    if text.contains(RESET) {
        apply_resets(services.to_mut(), text);
    }
    let candidate = |(name, service): (&String, _)| Candidate {
        workload: Some(name.clone()),
        container: None,
        allowance: allowance(&services, service),
    };
    Some(services.as_object()?.iter().map(candidate).collect())
}

/// Clears each setting that is tagged `!reset`, whatever value follows. The tree keeps no tags, so
/// this reads the text again.
fn apply_resets(services: &mut Value, text: &str) {
    #[derive(Deserialize)]
    struct File {
        services: BTreeMap<String, Option<BTreeMap<String, Tagged<IgnoredAny>>>>,
    }
    let files = document::yaml::<File>(text).unwrap_or_default();
    for (name, settings) in files.into_iter().flat_map(|file| file.services) {
        for (setting, Tagged(_, tag)) in settings.unwrap_or_default() {
            if tag.as_deref() == Some(RESET)
                && let Some(service) = services.get_mut(&name)
                && let Some(value) = service.get_mut(setting)
            {
                value.take();
            }
        }
    }
}

fn allowance(services: &Value, service: &Value) -> Result<Allowance, Error> {
    if service["deploy"].get(GRACE).is_some() {
        return Err(format!(
            "Compose rejects `{GRACE}` under `deploy`; move it up, beside `image`"
        ));
    }
    let grace = setting(services, service, GRACE)?.map(|text| {
        let length = duration::go(&text, &[("d", DAY), ("w", 7 * DAY)]);
        // Compose passes whole seconds to the engine.
        length
            .map(|length| Duration::from_secs(length.as_secs()))
            .ok_or_else(|| {
                format!(
                    "`{GRACE}` is {}, which Compose rejects; write it like 30s or 1m30s",
                    shown(&text.into())
                )
            })
    });
    let signal = match setting(services, service, SIGNAL)? {
        Some(name) => StopSignal::read(SIGNAL, &name.to_uppercase())?,
        None => StopSignal::by_default("TERM"),
    };
    Ok(Allowance::plain(
        GRACE,
        grace.transpose()?,
        DEFAULT_GRACE,
        signal,
    ))
}

/// The text of a setting, from the service or one that it extends.
fn setting<'a>(
    services: &'a Value,
    mut service: &'a Value,
    name: &str,
) -> Result<Option<String>, Error> {
    for _ in 0..MOST_BASES {
        match (service.get(name), field(service, "extends")) {
            // `!reset` drops what a base sets.
            (Some(Value::Null), _) | (None, None) => return Ok(None),
            (Some(Value::String(text)), _) if text.len() <= LONGEST_TEXT => {
                return interpolation::defaults(text)
                    .map(Some)
                    .map_err(|fault| format!("`{name}` {fault}"));
            }
            (Some(other), _) => {
                let example = if name == GRACE { "30s" } else { "SIGTERM" };
                return Err(format!(
                    "`{name}` is {}, which Compose rejects; write it like {example}",
                    shown(other)
                ));
            }
            (None, Some(base)) if field(base, "file").is_some() => {
                return Err(format!(
                    "`{name}` may come from the file that it `extends`; set it here, or name that file"
                ));
            }
            (None, Some(base)) => {
                let base = base
                    .as_str()
                    .or(base["service"].as_str())
                    .and_then(|base| services.get(base));
                service = base.ok_or("it `extends` a service that is not in the file")?;
            }
        }
    }
    Err("its `extends` goes round in a circle".to_owned())
}
