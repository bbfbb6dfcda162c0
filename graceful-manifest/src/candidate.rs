//! Choosing among the processes that a file describes.

use crate::{Allowance, Error, Query};

const MOST_LISTED: usize = 12;

pub struct Candidate {
    /// Such as `Deployment/api`, or a Compose service's name.
    pub workload: Option<String>,
    pub container: Option<String>,
    pub allowance: Result<Allowance, Error>,
}

impl Candidate {
    /// In a file that describes one process.
    pub fn only(allowance: Result<Allowance, Error>) -> Self {
        Self {
            workload: None,
            container: None,
            allowance,
        }
    }

    fn label(&self) -> String {
        let parts = [("workload", &self.workload), ("container", &self.container)];
        let named = parts
            .iter()
            .filter_map(|(key, name)| Some(format!("{key} = {:?}", name.as_ref()?)));
        named.collect::<Vec<_>>().join(", ")
    }

    fn summary(&self) -> String {
        let figure = match &self.allowance {
            Ok(Allowance { grace, signals, .. }) => {
                let signals: Vec<_> = signals
                    .iter()
                    .map(|signal| format!("SIG{}", signal.name))
                    .collect();
                format!(
                    "{} after {}",
                    grace.map_or("no limit".to_owned(), crate::duration::shown),
                    signals.join(" or ")
                )
            }
            Err(error) => error.clone(),
        };
        format!("\n  {}: {figure}", self.label())
    }

    /// What two candidates must share for the choice not to matter.
    fn outcome(&self) -> Result<impl PartialEq, &Error> {
        let allowance = self.allowance.as_ref()?;
        Ok((
            allowance.grace,
            allowance
                .signals
                .iter()
                .map(|signal| &signal.name)
                .collect::<Vec<_>>(),
        ))
    }
}

pub fn choose(mut candidates: Vec<Candidate>, query: &Query) -> Result<Allowance, Error> {
    narrow(
        &mut candidates,
        "workload",
        query.workload.as_deref(),
        |candidate| candidate.workload.as_deref(),
    )?;
    narrow(
        &mut candidates,
        "container",
        query.container.as_deref(),
        |candidate| candidate.container.as_deref(),
    )?;
    let Some(first) = candidates.first() else {
        return Err("it runs no container; name the file that does".to_owned());
    };
    if candidates
        .iter()
        .any(|other| other.outcome() != first.outcome())
    {
        let list = listed(candidates.iter().map(Candidate::summary), "");
        return Err(format!(
            "its processes are not all stopped alike; say which this program is:{list}"
        ));
    }
    match (first.allowance.clone(), first.label()) {
        (Err(error), label) if !label.is_empty() => Err(format!("for {label}, {error}")),
        (allowance, _) => allowance,
    }
}

/// A workload answers to `Kind/name` as well as to its name.
fn narrow(
    candidates: &mut Vec<Candidate>,
    key: &str,
    wanted: Option<&str>,
    name: impl Fn(&Candidate) -> Option<&str>,
) -> Result<(), Error> {
    let Some(wanted) = wanted else { return Ok(()) };
    let answers = |full: &str| match (full.split_once('/'), wanted.split_once('/')) {
        (Some((kind, name)), Some((wanted_kind, wanted))) => {
            kind.eq_ignore_ascii_case(wanted_kind) && name == wanted
        }
        (Some((_, name)), None) => name == wanted,
        (None, _) => full == wanted,
    };
    if !candidates.iter().filter_map(&name).any(answers) {
        let mut names: Vec<_> = candidates
            .iter()
            .filter_map(&name)
            .map(|name| format!("{name:?}"))
            .collect();
        names.dedup();
        return Err(match names.len() {
            0 => format!("it names no {key}; remove `{key}`"),
            _ => format!(
                "it has no {key} {wanted:?}; there is {}",
                listed(names.into_iter(), ", ")
            ),
        });
    }
    candidates.retain(|candidate| name(candidate).is_some_and(answers));
    Ok(())
}

fn listed(entries: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let unlisted = entries.len().saturating_sub(MOST_LISTED);
    let list = entries
        .take(MOST_LISTED)
        .collect::<Vec<_>>()
        .join(separator);
    if unlisted == 0 {
        list
    } else {
        format!("{list}\n  and {unlisted} more")
    }
}
