//! Helm values files. A chart's templates can use any name, so the attribute's `key` gives it.

use std::time::Duration;

use serde_json::Value;

use crate::candidate::Candidate;
use crate::document::field;
use crate::kubernetes::{self, PreStop};
use crate::{Allowance, Error, StopSignal};

pub const WAY_OUT: &str = "if it is an unrendered Helm template, point `manifest` at the values file and name the setting, \
    as in `key = \"app.terminationGracePeriodSeconds\"`";

pub fn candidate(documents: &[Value], key: &str, pre_stop: Option<Duration>) -> Candidate {
    Candidate::only(allowance(documents, key, pre_stop))
}

fn allowance(
    documents: &[Value],
    key: &str,
    pre_stop: Option<Duration>,
) -> Result<Allowance, Error> {
    let [values] = documents else {
        return Err(format!(
            "`key` needs a values file of one document, and this has {}",
            documents.len()
        ));
    };
    let step = |parent, name: &str| {
        field(parent, name).or_else(|| parent.get(name.parse::<usize>().ok()?))
    };
    let value = key.split('.').try_fold(values, step).ok_or_else(|| {
        format!("it does not set `{key}`, and the chart's default is not in it; set it, or correct `key`")
    })?;
    // A template prints "30" and 30 alike.
    let printed = value
        .as_str()
        .and_then(|text| text.parse::<i64>().ok())
        .map(Value::from);
    let grace = kubernetes::seconds(key, printed.as_ref().unwrap_or(value))?;
    kubernetes::allowance(
        key,
        (grace, false),
        PreStop::None,
        pre_stop,
        StopSignal::by_default("TERM"),
    )
}
