use crate::{file, pod, yaml};

const VALUES: &str = "app: {grace: 45, quoted: '50', span: 45s}\npools: [{grace: 55}]\n";

#[test]
fn a_template_or_values_file_asks_for_a_key() {
    for value in ["{{ .Values.grace }}", "'{{ .Values.grace }}'"] {
        yaml(pod(&format!("terminationGracePeriodSeconds: {value}"), ""))
            .fails(&["Helm", "key = "]);
    }
    yaml(format!(
        "{{{{- if .Values.on }}}}\n{}{{{{- end }}}}\n",
        pod("", "")
    ))
    .fails(&["Helm", "key = "]);
    yaml(VALUES).fails(&["Helm", "key = "]);
}

#[test]
fn a_key_names_the_setting() {
    yaml(VALUES)
        .key("app.grace")
        .gives(45)
        .explains("`app.grace` is 45s");
    yaml(VALUES).key("app.quoted").gives(50);
    yaml(VALUES).key("pools.0.grace").pre_stop(5).gives(50);
}

#[test]
fn a_key_that_settles_nothing() {
    yaml(VALUES)
        .key("app.wait")
        .fails(&["does not set `app.wait`"]);
    yaml(VALUES).key("app.span").fails(&["whole seconds"]);
    yaml(VALUES).key("app").fails(&["a mapping"]);
    yaml("a: 1\n---\na: 2").key("a").fails(&["one document"]);
    file("app.service", "")
        .key("a")
        .fails(&["`key`", "remove it"]);
}
