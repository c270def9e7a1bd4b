//! A store with 90 days of clicks on a small link, a large one and a tag, and the reports that are timed on it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use firn_core::link::Origin;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_store::scylla::Replication;
use firn_testbed::{Api, Process, release_program, workspace_root};

pub const KEY: &str = "benchmark";
pub const DAYS: u32 = 90;
/// The IDs of the links: one with few clicks, one with many, those with the tag, and those that intake is timed on.
const SMALL: u64 = 104_148_763_141_017_605;
const LARGE: u64 = SMALL + 1;
pub const TAGGED: u64 = SMALL + 2;
pub const BUSY: u64 = SMALL + (1 << 32);
pub const BUSY_LINKS: u64 = 100_000;

#[derive(clap::Args)]
pub struct Sizes {
    /// The clicks of the large link. The small one has a tenth of them
    #[arg(long, default_value = "10000000")]
    pub clicks: u64,
    /// How many links carry the tag
    #[arg(long, default_value = "10000")]
    tag_links: u64,
    /// Their clicks
    #[arg(long, default_value = "10000000")]
    tag_clicks: u64,
    /// A build of firn-analytics' example `intake` [default: it is built]
    #[arg(long, value_name = "FILE")]
    intake: Option<PathBuf>,
}

pub struct ClickStore<'a> {
    pub sizes: &'a Sizes,
    pub folder: &'a Path,
    /// `None` is SQLite.
    pub url: Option<String>,
    pub shards: u8,
}

impl ClickStore<'_> {
    /// Unless an earlier run has.
    pub async fn fill(&self) -> Result<()> {
        let Sizes { clicks, tag_links, tag_clicks, .. } = *self.sizes;
        let stamp = self.folder.join(format!("filled-{}", self.shards));
        if stamp.exists() {
            return Ok(());
        }
        eprintln!("filling the store…");
        self.store_links().await?;
        self.feed(clicks / 10, SMALL, 1, DAYS, &[])?;
        self.feed(clicks, LARGE, 1, DAYS, &[])?;
        self.feed(tag_clicks, TAGGED, tag_links, DAYS, &[])?;
        Ok(std::fs::write(stamp, "")?)
    }

    pub async fn store_links(&self) -> Result<()> {
        let link = |id: u64| {
            let key = LinkKey { domain: Domain::Default, code: (id - SMALL).to_string().parse()? };
            let url = Destination::parse(&format!("https://example.com/{id}"), &[])?;
            let link = Link::new(Id::from_bits(id), key, Origin::Generated, url, UnixMillis::now());
            Ok(Link { tags: Vec::from_iter((id >= TAGGED).then(|| "campaign".into())), ..link })
        };
        let store = self.create().await?;
        for links in
            (SMALL..TAGGED + self.sizes.tag_links).map(link).collect::<Result<Vec<_>>>()?.chunks(1000)
        {
            store.links.insert_all(links).await?;
        }
        Ok(())
    }

    pub async fn create(&self) -> Result<firn_store::Store> {
        std::fs::create_dir_all(self.folder)?;
        let Some(url) = &self.url else { return Ok(firn_store::sqlite::open(self.folder)?) };
        let url = url.parse().map_err(anyhow::Error::msg)?;
        firn_store::scylla::migrate(&url, Replication(1)).await?;
        let store = firn_store::scylla::open(&url).await?;
        store.registry.grow_shards(self.shards.into()).await?;
        Ok(store)
    }

    /// Answers with the seconds of CPU time, and on the clock.
    pub fn feed(
        &self,
        clicks: u64,
        first_link: u64,
        links: u64,
        days: u32,
        flags: &[&str],
    ) -> Result<[f64; 2]> {
        let mut intake = self.sizes.intake.as_ref().map_or_else(firn_testbed::cargo, Command::new);
        if self.sizes.intake.is_none() {
            intake.args("run --quiet --profile=dist --package firn-analytics --example intake --".split(' '));
        }
        let sizes = [("clicks", clicks), ("first-link", first_link), ("links", links), ("days", days.into())];
        let output = intake
            .args(self.flags())
            .args(sizes.map(|(name, value)| format!("--{name}={value}")))
            .arg(format!("--shards={}", self.shards))
            .args(flags)
            // As the services set up their allocator, which costs them time.
            .envs([("MIMALLOC_PURGE_DELAY", "0"), ("MIMALLOC_ALLOW_THP", "0")])
            .current_dir(workspace_root())
            .output()?;
        ensure!(output.status.success(), "intake failed: {}", String::from_utf8_lossy(&output.stderr));
        let (cpu, clock) =
            str::from_utf8(&output.stdout)?.trim().split_once(' ').context("intake printed no times")?;
        Ok([cpu.parse()?, clock.parse()?])
    }

    /// `firn serve`, which has read no statistics yet.
    pub fn serve(&self) -> Result<(Process, Api)> {
        let mut serve = release_program("firn")?;
        serve.args(["serve", "--listen", "127.0.0.1:0", "--admin-key", KEY]).args(self.flags());
        let mut server = Process::spawn(&mut serve)?;
        let api = Api::new(&server.await_ready()?, KEY);
        Ok((server, api))
    }

    fn flags(&self) -> Vec<String> {
        let store = self.url.iter().map(|url| format!("--store={url}"));
        store.chain([format!("--data-dir={}", self.folder.display())]).collect()
    }
}

impl Sizes {
    pub fn of_a_tag(tag_links: u64, tag_clicks: u64, intake: Option<PathBuf>) -> Self {
        Self { clicks: 0, tag_links, tag_clicks, intake }
    }

    pub async fn check(&self, api: &Api) -> Result<()> {
        for (name, query, clicks) in [
            ("small link", "code=0", self.clicks / 10),
            ("large link", "code=1", self.clicks),
            ("tag", "tag=campaign", self.tag_clicks),
        ] {
            let counted = api.get(&format!("/stats?{query}&limit=1")).await.all_clicks();
            // A kept store also has the visits of earlier runs.
            ensure!(
                (clicks..clicks + 1000).contains(&counted),
                "the {name} has {counted} clicks, not {clicks}"
            );
        }
        Ok(())
    }

    /// Each one's name and path. The first two are the small link and the large one.
    pub fn reports(&self) -> [(String, String); 8] {
        // It begins within a day, in a zone whose days are not UTC's, which is the most work.
        let from = UnixMillis::now() - Duration::from_secs(24 * 3600) * DAYS + Duration::from_secs(3600);
        let range = format!("from={from}&tz=Asia/Kathmandu");
        let page = (2..52).map(|code| code.to_string()).collect::<Vec<_>>().join(",");
        [
            (format!("a link with {} clicks", self.clicks / 10), format!("/stats?code=0&{range}")),
            (format!("a link with {} clicks", self.clicks), format!("/stats?code=1&{range}")),
            (
                format!("a tag with {} links and {} clicks", self.tag_links, self.tag_clicks),
                format!("/stats?tag=campaign&{range}"),
            ),
            ("everything".into(), format!("/stats?{range}")),
            ("top links".into(), format!("/stats/top?{range}")),
            ("totals of 50 links, for all time".into(), format!("/stats/totals?codes={page}")),
            ("the newest 50 clicks".into(), "/stats/clicks".into()),
            ("the small link, filtered".into(), format!("/stats?code=0&device=mobile&{range}")),
        ]
    }
}

pub async fn time(api: &Api, path: &str) -> Result<Duration> {
    let began = Instant::now();
    api.request(reqwest::Method::GET, path).send().await?.error_for_status()?.bytes().await?;
    Ok(began.elapsed())
}
