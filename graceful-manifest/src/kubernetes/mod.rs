//! Kubernetes. The clock starts before a container's preStop hook, and the signal comes after it.

mod pre_stop;

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;

pub use self::pre_stop::PreStop;
use crate::candidate::Candidate;
use crate::document::{TOO_MUCH, field, items, name, shown};
use crate::{Allowance, Error, StopSignal, duration, helm};

const GRACE: &str = "terminationGracePeriodSeconds";
const DEFAULT_GRACE: Duration = Duration::from_secs(30);
const DEFAULT_KNATIVE_GRACE: Duration = Duration::from_secs(300);
/// Rollouts that share a template can multiply a small file's containers.
const MOST_CONTAINERS: usize = 50_000;

pub fn is_object(document: &Value) -> bool {
    document["kind"].is_string() && document["apiVersion"].is_string()
}

pub fn candidates(
    documents: &[Value],
    pre_stop: Option<Duration>,
) -> Result<Vec<Candidate>, Error> {
    let mut objects = Vec::new();
    documents
        .iter()
        .for_each(|document| flatten(document, "", &mut objects));
    let by_name = objects
        .iter()
        .map(|object| ((object.kind, object.name()), object))
        .collect();
    let candidates: Vec<_> = objects
        .iter()
        .flat_map(|object| object.candidates(&by_name, pre_stop))
        .take(MOST_CONTAINERS + 1)
        .collect();
    if candidates.len() > MOST_CONTAINERS {
        return Err(format!(
            "it runs over {MOST_CONTAINERS} containers; {TOO_MUCH}"
        ));
    }
    if candidates.is_empty() {
        return Err(
            "it holds no workload with containers; name the file with the Deployment, or the like"
                .to_owned(),
        );
    }
    Ok(candidates)
}

struct Object<'a> {
    kind: &'a str,
    value: &'a Value,
}

/// The items of a `DeploymentList` need not state their kind.
fn flatten<'a>(value: &'a Value, implied_kind: &'a str, objects: &mut Vec<Object<'a>>) {
    let kind = name(&value["kind"]).unwrap_or(implied_kind);
    match kind.strip_suffix("List") {
        Some(kind) => items(&value["items"])
            .iter()
            .for_each(|item| flatten(item, kind, objects)),
        None => objects.push(Object { kind, value }),
    }
}

impl<'a> Object<'a> {
    fn name(&self) -> &str {
        let metadata = &self.value["metadata"];
        name(&metadata["name"])
            .or(name(&metadata["generateName"]))
            .unwrap_or_default()
    }

    fn is_knative(&self) -> bool {
        self.value["apiVersion"]
            .as_str()
            .is_some_and(|version| version.starts_with("serving.knative.dev/"))
    }

    /// Each level from the object down to its pod's spec.
    fn levels(&self) -> Option<Vec<&'a Value>> {
        let path: &[_] = match self.kind {
            "Pod" => &["spec"],
            "PodTemplate" => &["template", "spec"],
            "CronJob" => &["spec", "jobTemplate", "spec", "template", "spec"],
            "Service" | "Configuration" if self.is_knative() => &["spec", "template", "spec"],
            "Deployment"
            | "StatefulSet"
            | "DaemonSet"
            | "ReplicaSet"
            | "ReplicationController"
            | "Job"
            | "Rollout"
            | "DeploymentConfig" => &["spec", "template", "spec"],
            _ => return None,
        };
        let below = path.iter().scan(self.value, |level, name| {
            *level = &level[name];
            Some(*level)
        });
        Some([self.value].into_iter().chain(below).collect())
    }

    fn candidates(
        &self,
        by_name: &HashMap<(&str, &str), &Self>,
        pre_stop: Option<Duration>,
    ) -> Vec<Candidate> {
        let workload = Some(format!("{}/{}", self.kind, self.name()));
        let unsettled = |cause: &str| {
            vec![Candidate {
                workload: workload.clone(),
                container: None,
                allowance: Err(cause.to_owned()),
            }]
        };
        // An Argo Rollout may borrow another object's template.
        let source =
            match field(&self.value["spec"], "workloadRef").filter(|_| self.kind == "Rollout") {
                Some(other) => name(&other["kind"])
                    .zip(name(&other["name"]))
                    .and_then(|key| by_name.get(&key).copied()),
                None => Some(self),
            };
        let Some(source) = source else {
            return unsettled("its `workloadRef` is not in this file; name the file that has it");
        };
        let Some(levels) = source.levels() else {
            return Vec::new();
        };
        let (pod, above) = levels.split_last().expect("the object is a level");
        let ordinary = items(&pod["containers"])
            .iter()
            .map(|container| (container, false));
        let sidecars = items(&pod["initContainers"])
            .iter()
            .filter(|container| container["restartPolicy"] == "Always");
        if items(&pod["containers"]).is_empty() {
            return unsettled(
                "the pod has no containers; if this is a patch, name the rendered file",
            );
        }
        let containers = ordinary.chain(sidecars.map(|container| (container, true)));
        let candidate = |(container, is_sidecar): (&Value, bool)| Candidate {
            workload: workload.clone(),
            container: name(&container["name"]).map(str::to_owned),
            allowance: if above
                .iter()
                .chain([&container])
                .any(|level| level.get(GRACE).is_some())
            {
                Err(format!(
                    "`{GRACE}` stands where Kubernetes does not read it; move it to the pod's `spec`, beside `containers`"
                ))
            } else if self.is_knative() {
                knative(pod, pre_stop)
            } else {
                of_container(pod, container, is_sidecar, pre_stop)
            },
        };
        containers.map(candidate).collect()
    }
}

fn of_container(
    pod: &Value,
    container: &Value,
    is_sidecar: bool,
    pre_stop: Option<Duration>,
) -> Result<Allowance, Error> {
    let grace = seconds_or(pod, GRACE, DEFAULT_GRACE)?;
    if container.get("preStop").is_some() || pod.get("lifecycle").is_some() {
        return Err("a preStop hook stands where Kubernetes does not read it; move it to the container's `lifecycle`".to_owned());
    }
    let hook = match PreStop::read(&container["lifecycle"]["preStop"], grace.0)? {
        _ if is_sidecar => {
            PreStop::Unknown("a sidecar is signalled only once the other containers have exited")
        }
        hook => hook,
    };
    let signal = match field(&container["lifecycle"], "stopSignal") {
        None => StopSignal::by_default("TERM"),
        Some(_) if field(&pod["os"], "name").is_none() => {
            return Err(
                "Kubernetes rejects `stopSignal` unless the pod sets `os.name`; set that"
                    .to_owned(),
            );
        }
        Some(Value::String(name)) if name.starts_with("SIG") => {
            StopSignal::read("stopSignal", name)?
        }
        Some(other) => {
            return Err(format!(
                "Kubernetes rejects {} as `stopSignal`; write, say, SIGTERM",
                shown(other)
            ));
        }
    };
    allowance(GRACE, grace, hook, pre_stop, signal)
}

fn knative(pod: &Value, pre_stop: Option<Duration>) -> Result<Allowance, Error> {
    let hook = PreStop::Unknown(
        "Knative adds a preStop hook that waits for requests to stop (Cloud Run does not: there, replace `manifest` with `grace = \"10s\"`)",
    );
    let grace = seconds_or(pod, "timeoutSeconds", DEFAULT_KNATIVE_GRACE)?;
    allowance(
        "timeoutSeconds",
        grace,
        hook,
        pre_stop,
        StopSignal::by_default("TERM"),
    )
}

/// The setting, and whether that is its default.
fn seconds_or(parent: &Value, setting: &str, default: Duration) -> Result<(Duration, bool), Error> {
    field(parent, setting).map_or(Ok((default, true)), |value| {
        Ok((seconds(setting, value)?, false))
    })
}

pub fn seconds(setting: &str, value: &Value) -> Result<Duration, Error> {
    // YAML's 30.0 reaches the API server as 30.
    let whole = value.as_i64().or(value
        .as_f64()
        .filter(|number| number.fract() == 0.0 && number.abs() < 1e15)
        .map(|number| number as i64));
    whole
        .and_then(|number| number.try_into().ok())
        .map(Duration::from_secs)
        .ok_or_else(|| {
            let way_out = match value.as_str() {
                Some(text) if text.contains("{{") => helm::WAY_OUT,
                Some(text) if text.contains('$') => "name the file that has the variable filled in",
                _ => "write whole seconds, with no quotes or unit",
            };
            format!(
                "`{setting}` is {}, which Kubernetes rejects; {way_out}",
                shown(value)
            )
        })
}

/// `stated` is the attribute's `pre_stop`.
pub fn allowance(
    setting: &str,
    (grace, is_default): (Duration, bool),
    hook: PreStop,
    stated: Option<Duration>,
    signal: StopSignal,
) -> Result<Allowance, Error> {
    let (spent, on) = match (hook, stated) {
        (PreStop::None, None) => (Duration::ZERO, None),
        (PreStop::Sleep(length), None) => (length, Some("a preStop sleep")),
        (PreStop::Sleep(length), Some(_)) => {
            return Err(format!(
                "the file shows a preStop sleep of {}; remove `pre_stop`",
                duration::shown(length)
            ));
        }
        (PreStop::Unknown(why), None) => {
            return Err(format!(
                "{why}, and the file does not show how long that takes; state the most that it can with `pre_stop = \"...\"`"
            ));
        }
        (_, Some(length)) => (length, Some("`pre_stop`")),
    };
    let less = on
        .map(|on| format!(", less {on} of {}", duration::shown(spent)))
        .unwrap_or_default();
    let explanation = crate::explain(setting, grace, is_default) + &less;
    Ok(Allowance {
        grace: Some(grace.saturating_sub(spent)),
        explanation,
        signals: vec![signal],
    })
}
