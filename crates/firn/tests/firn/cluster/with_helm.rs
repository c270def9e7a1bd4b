//! The chart, as Helm renders it. `cargo xtask kubernetes` runs its pods.

use std::fs;

use firn_testbed::servers::tools;
use firn_testbed::workspace_root;

pub fn render(arguments: &str) -> anyhow::Result<String> {
    let mut helm = tools::command("helm")?;
    tools::run(
        helm.args(["template", "firn", "deploy/helm/firn"])
            .args(arguments.split(' '))
            .current_dir(workspace_root()),
    )
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn the_kustomize_base_is_what_the_chart_says() {
    let rendered = render("--values k8s/base/values.yaml").unwrap();
    // Helm's versions differ in their blank lines.
    let lines = rendered.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("# Source"));
    let expected: String =
        ["# Generated: see values.yaml."].into_iter().chain(lines).flat_map(|line| [line, "\n"]).collect();
    let path = workspace_root().join("k8s/base/firn.yaml");
    if fs::read_to_string(&path).ok() != Some(expected.clone()) {
        fs::write(&path, expected).unwrap();
        panic!("k8s/base/firn.yaml was out of date, and has been written anew: review and commit it");
    }
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn values_that_could_not_work_are_refused_with_their_name() {
    for (values, cause) in [
        ("existingSecret=", "set broker.url"),
        ("existingSecret=firn,broker.url=amqp://mq", "its key broker.url"),
        ("existingSecret=firn,redirect.replica=3", "replica"),
        ("existingSecret=firn,publicUrl=go.example.com", "publicUrl"),
        ("existingSecret=firn,store.url=scylla://firn:secret@db/firn", "url"),
        ("existingSecret=firn,httpRoute.enabled=true", "must name a Gateway"),
    ] {
        let said = render(&format!("--set {values}")).unwrap_err().to_string();
        assert!(said.contains(cause), "{values}: {said}");
    }
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn a_route_holds_at_most_16_hosts_and_a_large_number_stays_whole() {
    let domains: Vec<_> = (0..17).map(|number| format!("d{number}.example")).collect();
    let rendered = render(&format!(
        "--set existingSecret=firn,httpRoute.enabled=true,httpRoute.parentRefs[0].name=web,domains={{{}}} \
         --set-json settings.FIRN_RATE_LIMIT=6000000",
        domains.join(",")
    ))
    .unwrap();
    let hosts =
        rendered.lines().filter(|line| line.contains("hostnames:")).map(|line| line.split(',').count());
    assert_eq!(hosts.collect::<Vec<_>>(), [1, 16, 1]);
    assert!(rendered.contains(r#"FIRN_RATE_LIMIT, value: "6000000""#));
}

#[test]
#[ignore = "needs helm: run `cargo xtask test`"]
fn only_the_chosen_apis_take_paths_and_they_do_on_every_host() {
    let routed = |apis: &str| {
        let both =
            "existingSecret=firn,domains={a.example},httpRoute.enabled=true,httpRoute.parentRefs[0].name=web";
        let rendered = render(&format!("--set {both},ingress.enabled=true{apis}")).unwrap();
        ["/yourls-api.php", "/rest/v3/", "FIRN_COMPATIBLE_APIS, value: \"shlink\""]
            .map(|text| rendered.matches(text).count())
    };
    assert_eq!(routed(""), [0, 0, 0]);
    // Two hosts, each in the Ingress and in a route.
    assert_eq!(routed(",compatibleApis={shlink}")[..2], [0, 4]);
    assert_ne!(routed(",compatibleApis={shlink}")[2], 0);
    assert_eq!(routed(",compatibleApis={yourls,shlink}")[..2], [4, 4]);
}
