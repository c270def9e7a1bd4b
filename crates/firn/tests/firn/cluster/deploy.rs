//! The shipped files, read by the programs that they are for.

use std::fs;
use std::process::Command;

use firn_testbed::servers::{Certificate, Etcd, await_port, free_port, loopback, tools};
use firn_testbed::{Process, eventually, unique, workspace_root};
use serde_json::Value;

fn tool(name: &str, arguments: &str) -> Command {
    let mut command = tools::command(name).unwrap();
    command.args(arguments.split(' ')).current_dir(workspace_root());
    command
}

#[test]
#[ignore = "needs docker-compose: run `cargo xtask test`"]
fn with_compose_only_the_gateway_is_published_and_no_secret_has_a_default() {
    let mut config = tool("docker-compose", "config --format json");
    let config: Value = serde_json::from_str(&tools::run(config.env_clear()).unwrap()).unwrap();
    let services = config["services"].as_object().unwrap();
    for name in ["gateway", "id-gen", "redirect", "analytics", "scylla", "rabbitmq"] {
        assert!(services.contains_key(name), "there is no {name}");
    }
    for (name, service) in services {
        let published = service["ports"].as_array().into_iter().flatten().map(|port| &port["published"]);
        assert_eq!(
            published.collect::<Vec<_>>(),
            if name == "gateway" { vec!["8080"] } else { vec![] },
            "{name}"
        );
        let image = service["image"].as_str().unwrap();
        assert!(image == "firn:local" || image.matches('.').count() == 2, "{image} is not pinned");
        for (variable, value) in service["environment"].as_object().into_iter().flatten() {
            let is_secret = ["_KEY", "_PASS", "_BROKER"].iter().any(|ending| variable.ends_with(ending));
            assert!(!is_secret || value == "", "{name} has a default {variable}");
        }
    }
}

#[test]
#[ignore = "needs docker-compose: run `cargo xtask test`"]
fn with_compose_and_https_only_caddy_is_published() {
    let mut config =
        tool("docker-compose", "-f docker-compose.yml -f docker-compose.https.yml config --format json");
    assert!(tools::run(config.env_clear()).unwrap_err().to_string().contains("FIRN_PUBLIC_URL"));
    let config: Value =
        serde_json::from_str(&tools::run(config.env("FIRN_PUBLIC_URL", "https://go.example.com")).unwrap())
            .unwrap();
    let published = config["services"].as_object().unwrap().iter().flat_map(|(name, service)| {
        service["ports"]
            .as_array()
            .into_iter()
            .flatten()
            .map(move |port| format!("{name} {}", port["target"]))
    });
    assert_eq!(published.collect::<Vec<_>>(), ["caddy 80", "caddy 443"]);
}

#[test]
#[ignore = "needs promtool: run `cargo xtask test`"]
fn with_promtool_the_alerts_fire_when_they_should_and_the_dashboards_queries_parse() {
    tools::run(&mut tool("promtool", "check rules deploy/prometheus/alerts.yml")).unwrap();
    tools::run(&mut tool("promtool", "test rules deploy/prometheus/alerts.test.yml")).unwrap();

    let dashboard = fs::read_to_string(workspace_root().join("deploy/grafana/firn.json")).unwrap();
    let dashboard: Value = serde_json::from_str(&dashboard.replace("$__rate_interval", "5m")).unwrap();
    let targets = dashboard["panels"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|panel| panel["targets"].as_array())
        .flatten();
    let rules: Vec<_> = (targets.enumerate())
        .map(|(n, target)| serde_json::json!({ "record": format!("panel{n}"), "expr": target["expr"] }))
        .collect();
    assert!(rules.len() > 10);
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &serde_json::json!({ "groups": [{ "name": "panels", "rules": rules }] }))
        .unwrap();
    tools::run(tool("promtool", "check rules").arg(file.path())).unwrap();
}

#[tokio::test]
#[ignore = "needs kube-apiserver, kubectl and etcd: run `cargo xtask test`"]
async fn with_kubernetes_the_manifests_are_accepted_as_restricted_pods() {
    let (etcd, certificate, folder) =
        (Etcd::start().unwrap(), Certificate::new().unwrap(), tempfile::tempdir().unwrap());
    let (port, token, tokens) = (free_port(), unique("token"), folder.path().join("tokens"));
    fs::write(&tokens, format!("{token},admin,1,system:masters\n")).unwrap();
    let mut server = tool(
        "kube-apiserver",
        "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
         --service-account-issuer=firn --service-cluster-ip-range=10.0.0.0/24",
    );
    for file in [
        "tls-cert-file",
        "tls-private-key-file",
        "service-account-key-file",
        "service-account-signing-key-file",
    ] {
        server.arg(format!("--{file}={}", certificate.server().display()));
    }
    server.arg(format!("--secure-port={port}")).arg(format!("--token-auth-file={}", tokens.display()));
    let mut server = Process::spawn(server.arg(etcd.url().replace("etcd:", "--etcd-servers=http:"))).unwrap();
    await_port(&mut server, loopback(port)).unwrap();
    let kubectl = |arguments: &str| {
        let mut kubectl =
            tool("kubectl", &format!("{arguments} --server=https://{} --token={token}", loopback(port)));
        kubectl.arg("--certificate-authority").arg(certificate.authority());
        tools::run(kubectl.arg("--warnings-as-errors").env("HOME", folder.path()).env_remove("KUBECONFIG"))
    };
    eventually("the API server", async || kubectl("get --raw /readyz")).await;

    assert!(
        kubectl("apply -k k8s/base")
            .unwrap()
            .contains("horizontalpodautoscaler.autoscaling/redirect created")
    );
    assert!(kubectl("apply -k k8s/standalone").unwrap().contains("statefulset.apps/scylla created"));
    let every_part = "--values deploy/helm/firn/examples/operators.values.yaml \
                      --set backup.enabled=true,redirect.journal.persistent=true,domains={a.example}";
    let chart = folder.path().join("chart.yaml");
    fs::write(&chart, super::with_helm::render(every_part).unwrap()).unwrap();
    let applied = kubectl(&format!("apply --namespace=firn --filename={}", chart.display())).unwrap();
    assert!(applied.contains("statefulset.apps/firn-redirect created") && applied.contains("cronjob"));
    let lax = kubectl("create deployment lax --namespace=firn --image=firn --dry-run=server");
    assert!(lax.unwrap_err().to_string().contains("restricted"), "the server does hold pods to the standard");
}
