use crate::{Manifest, file};

fn definition(launch: &str, value: &str) -> String {
    format!(
        r#"{{"family": "api", "requiresCompatibilities": ["{launch}"], "containerDefinitions": [{{"name": "app", "stopTimeout": {value}}}]}}"#
    )
}

fn task(launch: &str, value: &str) -> Manifest {
    file("task.json", definition(launch, value))
}

#[test]
fn stop_timeout() {
    task("FARGATE", "120")
        .workload("api")
        .gives(120)
        .by(&["TERM"]);
    task("EC2", "300").gives(300);
    task("EC2", "null").gives(30).explains("default of 30s");
}

#[test]
fn values_that_are_rejected_or_ignored() {
    task("EC2", "0").fails(&["ignores", "remove it"]);
    for value in ["1", "121"] {
        task("FARGATE", value).fails(&["Fargate", "2 to 120"]);
    }
    for value in ["\"45\"", "-1", "4.5"] {
        task("EC2", value).fails(&["whole seconds"]);
    }
    file(
        "task.json",
        r#"{"stopTimeout": 45, "containerDefinitions": [{}]}"#,
    )
    .fails(&["move it"]);
}

#[test]
fn other_shapes() {
    file(
        "task.json",
        format!(r#"{{"taskDefinition": {}}}"#, definition("EC2", "45")),
    )
    .gives(45);
    let bare = || {
        file(
            "task.json",
            r#"[{"name": "app", "image": "a", "stopTimeout": 45}, {"name": "logs"}]"#,
        )
    };
    bare().fails(&["container = \"app\": 45s", "container = \"logs\": 30s"]);
    bare().container("app").gives(45);
}
