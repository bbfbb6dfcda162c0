//! ECS task definitions.

use std::time::Duration;

use serde_json::Value;

use crate::candidate::Candidate;
use crate::document::{field, items, name, shown};
use crate::{Allowance, Error, StopSignal};

const GRACE: &str = "stopTimeout";
const DEFAULT_GRACE: Duration = Duration::from_secs(30);
const MOST_ON_FARGATE: u64 = 120;

/// Takes a definition, what `describe-task-definition` prints, or a bare list of containers.
pub fn candidates(document: &Value) -> Option<Vec<Candidate>> {
    let task = field(document, "taskDefinition").unwrap_or(document);
    let containers = match field(task, "containerDefinitions") {
        Some(containers) => items(containers),
        None => Some(items(task))
            .filter(|list| list.iter().any(|container| container["image"].is_string()))?,
    };
    let is_fargate = items(&task["requiresCompatibilities"])
        .iter()
        .any(|kind| kind == "FARGATE");
    let candidate = |container: &Value| Candidate {
        workload: name(&task["family"]).map(str::to_owned),
        container: name(&container["name"]).map(str::to_owned),
        allowance: allowance(task, container, is_fargate),
    };
    Some(containers.iter().map(candidate).collect())
}

fn allowance(task: &Value, container: &Value, is_fargate: bool) -> Result<Allowance, Error> {
    if task.get(GRACE).is_some() {
        return Err(format!(
            "`{GRACE}` stands where ECS does not read it; move it into the container's definition"
        ));
    }
    let stated = field(container, GRACE).map(|value| match value.as_u64() {
        Some(0) => Err(format!(
            "`{GRACE}` is 0, which ECS ignores; set 2 or more, or remove it"
        )),
        Some(seconds) if is_fargate && !(2..=MOST_ON_FARGATE).contains(&seconds) => Err(format!(
            "`{GRACE}` is {seconds}, which Fargate rejects; set 2 to {MOST_ON_FARGATE}"
        )),
        Some(seconds) => Ok(Duration::from_secs(seconds)),
        None => Err(format!(
            "`{GRACE}` is {}, which ECS rejects; write whole seconds, with no quotes or unit",
            shown(value)
        )),
    });
    Ok(Allowance::plain(
        GRACE,
        stated.transpose()?,
        DEFAULT_GRACE,
        StopSignal::by_default("TERM"),
    ))
}
