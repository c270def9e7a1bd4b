//! The chart as a release in a namespace of its own, on whatever cluster `kubectl` points at.

use std::process::Command;

use anyhow::{Result, ensure};
use firn_testbed::servers::tools;
use firn_testbed::{program, workspace_root};

/// Small enough for one node of two cores. The low request also makes a light load wake the autoscaler.
const VALUES: &str = "publicUrl=http://localhost,ingress.tlsSecret=,broker.secret.name=backends,networkPolicy.enabled=false,\
    backup.enabled=true,backup.size=1Gi,backup.keep=1,redirect.journal.size=1Gi,redirect.autoscaling.maxReplicas=3,\
    redirect.resources.requests.cpu=20m,idGen.resources.requests.cpu=50m,analytics.resources.requests.cpu=50m";

pub struct Release {
    namespace: String,
    pub has_passed: bool,
}

impl Release {
    /// Makes the namespace, with a store and a broker in it.
    pub fn prepare() -> Result<Self> {
        let (release, secrets) =
            (Self { namespace: firn_testbed::unique("firn-test"), has_passed: false }, tempfile::tempdir()?);
        release.kubectl(&format!("create namespace {}", release.namespace))?;
        release.kubectl(&format!(
            "label namespace {} pod-security.kubernetes.io/enforce=restricted",
            release.namespace
        ))?;
        tools::run(program("firn").args(["secrets", "--secrets-dir"]).arg(secrets.path()))?;
        // RabbitMQ's manifest reads the first, and the chart the second.
        for name in ["firn", "backends"] {
            release
                .kubectl(&format!("create secret generic {name} --from-file={}", secrets.path().display()))?;
        }
        release.kubectl("apply -f k8s/standalone/scylla.yaml -f k8s/standalone/rabbitmq.yaml")?;
        Ok(release)
    }

    /// Installs or upgrades, and waits until the new pods are ready and the old ones are gone.
    pub fn apply(&self, image: &str, values: &[&str]) -> Result<()> {
        let (repository, tag) = image.rsplit_once(':').unwrap_or((image, "latest"));
        let mut helm = tools::command("helm")?;
        helm.args([
            "upgrade",
            "--install",
            "firn",
            "deploy/helm/firn",
            "--wait",
            "--timeout=10m",
            "--set",
            VALUES,
        ]);
        helm.arg(format!("--set-string=image.repository={repository},image.tag={tag}"));
        println!("$ helm upgrade --install, with {image} {}", values.join(" "));
        tools::run(self.within(helm.args(values.iter().flat_map(|value| ["--set", value]))))?;
        self.await_none_stopping()
    }

    /// Shows the command, and answers with what it printed.
    pub fn kubectl(&self, arguments: &str) -> Result<String> {
        println!("$ kubectl {arguments}");
        self.read(arguments)
    }

    pub fn read(&self, arguments: &str) -> Result<String> {
        Ok(tools::run(self.within(&mut tools::command("kubectl")?).args(arguments.split(' ')))?.trim().into())
    }

    pub fn admin_key(&self) -> Result<String> {
        let mut get = tools::command("kubectl")?;
        get.args([
            "get",
            "secret",
            "firn-secrets",
            r#"-o=go-template={{index .data "admin.key" | base64decode}}"#,
        ]);
        tools::run(self.within(&mut get))
    }

    /// Stops or starts `scylla` or `rabbitmq`, and waits for that.
    pub fn set_running(&self, server: &str, is_running: bool) -> Result<()> {
        self.kubectl(&format!("scale statefulset {server} --replicas={}", u8::from(is_running)))?;
        match is_running {
            true => self.read(&format!("rollout status statefulset {server} --timeout=5m")),
            false => self.read(&format!("wait --for=delete pod {server}-0 --timeout=5m")),
        }
        .map(drop)
    }

    fn await_none_stopping(&self) -> Result<()> {
        let stopping =
            self.read("get pods -o=jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}")?;
        ensure!(
            stopping.is_empty()
                || self.read(&format!("wait --for=delete --timeout=2m pod {stopping}")).is_ok(),
            "the pods {stopping} did not stop"
        );
        Ok(())
    }

    fn within<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.args(["--namespace", &self.namespace]).current_dir(workspace_root())
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if !self.has_passed {
            for look in ["get pods,hpa,pvc", "logs --selector=firn/role=service --prefix --tail=20"] {
                println!("{}", self.kubectl(look).unwrap_or_else(|error| error.to_string()));
            }
        }
        // Firn first, so that its pods can still ship their clicks and end.
        let _ =
            tools::command("helm").map(|mut helm| tools::run(self.within(helm.args(["uninstall", "firn"]))));
        let _ = self.await_none_stopping();
        let _ = self.kubectl(&format!("delete namespace {} --wait=false", self.namespace));
    }
}
