//! Builds the image, brings the compose file up, and tests it as a user would.

mod project;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use firn_testbed::servers::tools;
use firn_testbed::{Api, eventually};
use serde_json::json;

use project::Project;

const UP: &str = "up --detach --wait";
const SHOW_KEY: &str = "exec -T id-gen firn secrets --show-admin-key";

#[derive(clap::Args)]
pub struct Compose {
    /// Use the image that the last run built
    #[arg(long)]
    no_build: bool,
}

/// A link, and the redirects that it has answered.
struct Tally {
    code: String,
    url: String,
    clicks: u64,
}

impl Compose {
    #[tokio::main]
    pub async fn run(self) -> Result<()> {
        tools::run(Command::new("docker").arg("info"))
            .context("this needs Docker, with its compose plugin")?;
        let mut project = Project::new();
        project.run(if self.no_build { UP } else { "up --detach --wait --build" })?;
        let api = Api::new(&project.url(), &project.read(SHOW_KEY)?);

        let mut links = shorten(&project, &api).await?;
        visit(&api, &mut links, 5).await?;
        scale(&project, &api, &mut links).await?;

        println!("Killing a redirect replica that holds clicks, with the broker stopped");
        project.run("stop rabbitmq")?;
        visit(&api, &mut links, 20).await?;
        tools::run(Command::new("docker").arg("kill").arg(&project.containers("redirect")?[0]))?;
        visit(&api, &mut links, 20).await?;
        project.run("start rabbitmq")?;
        count(&api, &links).await;

        println!("Going down with clicks still in the journal, and coming up again");
        project.run("stop rabbitmq")?;
        visit(&api, &mut links, 5).await?;
        project.run("down")?;
        project.run(UP)?;
        ensure!(project.read(SHOW_KEY)? == api.key, "the admin key changed");
        let listed = api.get("/links").await.expect(200).json["items"].as_array().map_or(0, Vec::len);
        ensure!(listed == links.len(), "{listed} links are listed, of {}", links.len());
        visit(&api, &mut links, 1).await?;
        count(&api, &links).await;

        ensure!(
            project.read("exec -T analytics firn dead-letters")? == "0 batches waiting",
            "there are dead letters"
        );
        rotate(&project, &api).await?;
        restore(&project, &mut links).await?;
        project.has_passed = true;
        drop(project);
        let clicks: u64 = links.iter().map(|link| link.clicks).sum();
        println!("Compose passed: {} links and {clicks} clicks, all found.", links.len());
        Ok(())
    }
}

/// By the API, by the command line and by an import.
async fn shorten(project: &Project, api: &Api) -> Result<Vec<Tally>> {
    let longest = format!("{:a<8192}", "https://example.com/");
    let by_api = api.shorten(json!({ "url": longest })).await;
    let printed = project.read("exec -T id-gen firn shorten https://example.com/typed --code typed")?;
    ensure!(printed.contains(&format!("{}/typed", project.url())), "firn shorten printed {printed}");
    let file = "code,url\nimported,https://example.com/imported\n";
    firn_testbed::Answer::to(api.request(reqwest::Method::POST, "/import").body(file)).await.expect(200);
    let named = ["typed", "imported"].map(|code| (code.into(), format!("https://example.com/{code}")));
    Ok(named
        .into_iter()
        .chain([(by_api, longest)])
        .map(|(code, url)| Tally { code, url, clicks: 0 })
        .collect())
}

async fn scale(project: &Project, api: &Api, links: &mut [Tally]) -> Result<()> {
    let started_at = || {
        let mut inspect = Command::new("docker");
        tools::run(
            inspect
                .args(["inspect", "--format", "{{.State.StartedAt}}"])
                .args(project.containers("gateway")?),
        )
    };
    let gateway = started_at()?;
    project.run(&format!("{UP} --scale redirect=3"))?;
    let replicas = project.containers("redirect")?;
    ensure!(replicas.len() == 3, "the replicas are {replicas:?}");
    for replica in replicas {
        eventually(&format!("{replica} to be sent visitors"), async || {
            visit(api, links, 5).await?;
            let metrics =
                project.read(&format!("exec -T gateway curl -fsS http://{replica}:9090/metrics"))?;
            let answered = metrics
                .lines()
                .find_map(|line| line.strip_prefix("firn_redirect_requests_total{status=\"302\"} "));
            ensure!(answered.is_some_and(|count| count != "0"), "it has answered none");
            Ok(())
        })
        .await;
    }
    ensure!(started_at()? == gateway, "scaling restarted the gateway");
    Ok(())
}

async fn rotate(project: &Project, api: &Api) -> Result<()> {
    println!("Replacing the admin key");
    let key = project.read("run --rm -T secrets firn keys rotate-admin --file /secrets/admin.key")?;
    for path in ["/me", "/stats"] {
        eventually("the new key, and no longer the old", async || {
            let statuses = [api.with_key(&key).get(path).await.status, api.get(path).await.status];
            if statuses == [200, 401] { Ok(()) } else { Err(statuses) }
        })
        .await;
    }
    Ok(())
}

async fn restore(project: &Project, links: &mut [Tally]) -> Result<()> {
    println!("Backing up, erasing everything, and restoring");
    let backup = tempfile::NamedTempFile::new()?;
    tools::run(project.command("exec -T id-gen firn backup -").stdout(backup.reopen()?))?;
    project.run("down --volumes --timeout 1")?;
    tools::run(project.command("run --rm -T id-gen firn restore -").stdin(backup.reopen()?))?;
    project.run(UP)?;
    let api = Api::new(&project.url(), &project.read(SHOW_KEY)?);
    visit(&api, links, 1).await?;
    count(&api, links).await;
    Ok(())
}

async fn visit(api: &Api, links: &mut [Tally], times: u64) -> Result<()> {
    for link in links {
        for _ in 0..times {
            let answer = api.visit(&link.code).await;
            ensure!(
                answer.status == 302 && answer.location() == link.url,
                "/{} got {}",
                link.code,
                answer.status
            );
            link.clicks += 1;
        }
    }
    Ok(())
}

async fn count(api: &Api, links: &[Tally]) {
    for link in links {
        api.await_clicks(&format!("code={}", link.code), link.clicks).await;
    }
}
