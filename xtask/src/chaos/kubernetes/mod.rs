//! The Helm chart on real pods, under the fault run's load and referee.

mod release;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use firn_testbed::{Api, until};
use reqwest::Method;
use serde_json::json;
use tokio::runtime::Runtime;

use self::release::Release;
use super::ledger::Ledger;
use super::visitors::Visitors;
use super::{verdict, writers};

const VISITS_A_SECOND: u32 = 100;
const REDIRECT_PODS: &str = "--selector=app.kubernetes.io/name=redirect";
const FIXED: &str = "redirect.autoscaling.enabled=false";
const FIRN: &str = "exec deploy/firn-id-gen -- firn";

#[derive(clap::Args)]
pub struct Kubernetes {
    /// This version's image, which the cluster can pull or already has
    #[arg(long)]
    image: String,
    /// The image of the release to install first
    #[arg(long, value_name = "IMAGE")]
    old_image: String,
    /// A port of 127.0.0.1 that leads to the plain HTTP port of the default ingress controller
    #[arg(long)]
    port: u16,
    /// A Gateway behind the same port, to try the HTTPRoute on too
    #[arg(long, value_name = "NAMESPACE/NAME")]
    gateway: Option<String>,
}

struct Run {
    flags: Kubernetes,
    release: Release,
    api: Api,
    ledger: Arc<Ledger>,
    runtime: Runtime,
}

impl Kubernetes {
    pub fn run(self) -> Result<()> {
        crate::test::build()?;
        let release = Release::prepare()?;
        release.apply(&self.old_image, &[])?;
        let api = Api::new(&format!("http://localhost:{}", self.port), &release.admin_key()?);
        let mut run = Run { flags: self, release, api, ledger: Arc::default(), runtime: Runtime::new()? };
        run.runtime.block_on(verdict::within(async || {
            ensure!(
                verdict::get(run.api.request(Method::GET, "/me")).await?.status == 200,
                "the Ingress leads nowhere"
            );
            Ok(())
        }))?;
        run.runtime.block_on(writers::add_round(&run.api, &run.ledger))?;
        let visitors = Visitors::start(run.flags.port, VISITS_A_SECOND, &run.ledger);
        let writers = writers::start(&run.api, &run.ledger, 1, &run.runtime);
        let outcome = run.grow_and_upgrade().and_then(|()| run.delete_pods_in_outages());
        visitors.stop();
        run.runtime.block_on(futures_util::future::try_join_all(writers))?;
        outcome?;
        let broken = run.runtime.block_on(verdict::judge(&run.api, &[], &run.ledger))?;
        ensure!(broken.is_empty(), "{} promises were broken", broken.len());
        run.back_up()?;
        run.check_routes()?;
        run.release.has_passed = true;
        drop(run);
        println!("Every promise held.");
        Ok(())
    }
}

impl Run {
    fn grow_and_upgrade(&self) -> Result<()> {
        self.begin("The autoscaler adds a pod under load")?;
        self.runtime.block_on(until(Instant::now() + Duration::from_secs(300), async || {
            let ready =
                self.release.read("get deployment firn-redirect -o=jsonpath={.status.readyReplicas}")?;
            tokio::time::sleep(Duration::from_secs(2)).await;
            ensure!(ready == "3", "redirect has {ready} pods: does the cluster have a metrics server?");
            Ok(())
        }))?;

        self.begin("An upgrade, then more shards and fewer pods")?;
        self.release.apply(&self.flags.image, &[])?;
        ensure!(self.release.admin_key()? == self.api.key, "the upgrade changed the admin key");
        println!("{}", self.release.kubectl(&format!("{FIRN} migrate --finish"))?);
        println!("{}", self.release.kubectl(&format!("{FIRN} shards grow 4"))?);
        self.release.apply(&self.flags.image, &[FIXED])?;
        let failed = self.ledger.failed_visits.load(Relaxed);
        ensure!(failed == 0, "{failed} visits failed");
        Ok(())
    }

    fn delete_pods_in_outages(&self) -> Result<()> {
        self.begin("Every redirect pod is deleted while the broker is down")?;
        self.release.set_running("rabbitmq", false)?;
        sleep(Duration::from_secs(10));
        let held = self.ledger.round();
        self.begin("Their clicks must show before it is back")?;
        self.release.kubectl(&format!("delete pods {REDIRECT_PODS}"))?;
        self.runtime.block_on(verdict::within(async || verdict::none_lost(&self.api, &held).await))?;
        self.begin("Their successors serve without the broker")?;
        self.release.set_running("rabbitmq", true)?;

        self.begin("With journals on volumes, the pods are killed while the broker and the store are down")?;
        self.release.apply(&self.flags.image, &[FIXED, "redirect.journal.persistent=true"])?;
        self.begin("The journals fill")?;
        self.release.set_running("rabbitmq", false)?;
        self.release.set_running("scylla", false)?;
        self.release.kubectl(&format!("delete pods {REDIRECT_PODS} --grace-period=1"))?;
        self.release.set_running("scylla", true)?;
        self.release.set_running("rabbitmq", true)?;
        self.begin("Service is back")
    }

    fn back_up(&self) -> Result<()> {
        self.release.kubectl("create job by-hand --from=cronjob/firn-backup")?;
        self.release.read("wait --for=condition=complete job/by-hand --timeout=3m")?;
        let said = self.release.read("logs job/by-hand")?;
        ensure!(said.contains("to /backups/firn-"), "the backup said: {said}");
        println!("{said}");
        Ok(())
    }

    fn check_routes(&self) -> Result<()> {
        let check = || {
            self.runtime.block_on(verdict::within(async || {
                for code in ["apple", "apis"] {
                    self.api.post("/links", json!({ "url": "https://example.com/", "code": code })).await;
                }
                for (path, status) in
                    [("apple", 302), ("apis", 302), ("app/", 200), ("api/v1/me", 401), ("api/v1/stats", 401)]
                {
                    let answer = self.api.visit(path).await;
                    ensure!(answer.status == status, "/{path} answered {}", answer.status);
                }
                ensure!(
                    self.api.get("/stats?code=apple").await.status == 200,
                    "the statistics do not answer"
                );
                Ok(())
            }))
        };
        check()?;
        let Some((namespace, name)) =
            self.flags.gateway.as_deref().and_then(|gateway| gateway.split_once('/'))
        else {
            return Ok(());
        };
        let route = format!(
            "ingress.enabled=false,httpRoute.enabled=true,httpRoute.parentRefs[0].namespace={namespace},httpRoute.parentRefs[0].name={name}"
        );
        self.release.apply(&self.flags.image, &[FIXED, "redirect.journal.persistent=true", &route])?;
        // The controller may go on serving the Ingress for a moment.
        sleep(Duration::from_secs(5));
        check()
    }

    /// With fresh links, which must be answered.
    fn begin(&self, what: &str) -> Result<()> {
        println!("{what}");
        self.runtime.block_on(writers::open_round(&self.api, &self.ledger))
    }
}
