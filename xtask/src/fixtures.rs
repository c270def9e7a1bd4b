//! Saves what this version stores and what it promises its clients. The tests in `crates/firn/tests/firn/formats` hold
//! every later version to each folder that this has made, so make one whenever a format changes, and never edit one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firn_core::stats::{self, Block, DIMENSIONS, Dimension};
use firn_core::{Domain, Id, UnixMillis};
use firn_proto::clicks::{Click, ClickBatch, FORMAT};
use firn_store::clicks::{Batch, Enough};
use firn_testbed::servers::tools;
use firn_testbed::{BROWSER, Backend, Signal, TestApp, program, workspace_root};
use prost::Message;
use serde_json::{Map, Value, json};

const FLAGS: [&str; 4] = ["--public-url", "https://go.example.com", "--click-retention", "20000d"];
/// What a later version is asked, and must answer in the same way.
const QUESTIONS: [&str; 15] = [
    "/links",
    "/links?tag=posters",
    "/links?q=sprin",
    "/links?url=https://example.com/spring",
    "/links/spring/history",
    "/links/gone/history",
    "/domains",
    "/blocked-hosts",
    "/stats/clicks?code=spring",
    "/stats/clicks?code=busy&country=FR&limit=20",
    "/stats/top",
    "/stats?code=spring",
    "/stats?code=busy",
    "/stats?code=busy&country=DE",
    "/stats",
];

#[derive(clap::Args)]
pub struct Fixtures {
    /// The new folder in crates/firn/tests/fixtures, such as format-2. It needs FIRN_TEST_CQL
    name: String,
}

impl Fixtures {
    pub fn run(self) -> Result<()> {
        let (root, folder) =
            (workspace_root(), workspace_root().join("crates/firn/tests/fixtures").join(&self.name));
        ensure!(!folder.exists(), "{} exists, and a fixture is never made again", folder.display());
        crate::test::build()?;
        fs::create_dir_all(&folder)?;
        fs::copy(root.join("services/id-gen/openapi.json"), folder.join("openapi.json"))?;
        tools::run(Command::new("cp").arg("-r").arg(root.join("proto")).arg(&folder))?;
        tokio::runtime::Runtime::new()?.block_on(async {
            save_sqlite(&folder).await?;
            let app = filled(Backend::Cql, &folder.join("cql.json")).await?;
            Ok(fs::write(folder.join("keyspace.cql"), app.store.dump().await?)?)
        })
    }
}

async fn save_sqlite(folder: &Path) -> Result<()> {
    let mut app = filled(Backend::Sqlite, &folder.join("sqlite.json")).await?;
    let data = app.store.folder().to_owned();
    tools::run(program("firn").arg("backup").arg(folder.join("backup")).arg("--data-dir").arg(&data))?;
    for file in ["firn.db", "clicks.db"] {
        ensure!(!data.join(format!("{file}-wal")).exists(), "{file} was not closed");
        fs::copy(data.join(file), folder.join(file))?;
    }

    app.restart();
    let link: Id = app.get("/links/waiting").await.text_at("/id").parse()?;
    let click = Click {
        at: UnixMillis::now().0,
        link_id: link.get(),
        user_agent: BROWSER.into(),
        ..Click::default()
    };
    let batch =
        ClickBatch { format: FORMAT, id: rand::random::<[u8; 16]>().to_vec().into(), clicks: vec![click; 3] };
    fs::write(folder.join("three-clicks.batch"), batch.encode_to_vec())?;

    // Killed before the segment is sealed.
    app.visit("waiting").await.expect(302);
    app.process.kill();
    let (path, mut bytes) = written_segment(&data.join("journal"))?;
    bytes.truncate(1024);
    fs::create_dir(folder.join("journal"))?;
    Ok(fs::write(folder.join("journal").join(path.file_name().context("a segment has a name")?), bytes)?)
}

fn written_segment(journal: &Path) -> Result<(PathBuf, Vec<u8>)> {
    let files = fs::read_dir(journal)?
        .filter_map(|entry| entry.ok().and_then(|entry| Some((entry.path(), fs::read(entry.path()).ok()?))));
    let is_written =
        |(_, bytes): &(_, Vec<u8>)| bytes.windows(BROWSER.len()).any(|window| window == BROWSER.as_bytes());
    files
        .into_iter()
        .find(is_written)
        .context("the click was shipped before the server was killed; try again")
}

/// A stopped server with some of everything in its store, whose answers are saved in `record`.
async fn filled(backend: Backend, record: &Path) -> Result<TestApp> {
    let mut app = TestApp::on(backend).private().flags(&FLAGS).start().await;
    app.post("/domains", json!({ "name": "links.example.org", "root_url": "example.org" })).await.expect(201);
    app.post("/blocked-hosts", json!({ "name": "bad.example" })).await.expect(201);
    let key = app.post("/keys", json!({ "name": "reports", "scopes": ["read"] })).await.text_at("/key");
    let rules =
        json!([{ "name": "app", "url": "example.com/ios", "when": { "os": ["iOS"] }, "percent": 50 }]);
    for link in [
        json!({ "url": "example.com/old", "code": "spring", "title": "Frühling 🌱", "tags": ["posters"], "rules": rules }),
        json!({ "url": "example.com/waiting", "code": "waiting" }),
        json!({ "url": "example.com/gone", "code": "gone" }),
        json!({ "url": "example.com/once", "code": "once", "max_clicks": 1, "fallback_url": "example.com/late" }),
        json!({ "url": "example.com/secret", "code": "secret", "password": "open sesame", "redirect_status": 307 }),
        json!({ "url": "example.com/other", "domain": "links.example.org", "strategy": "counter", "expires_at": "2020-01-01T00:00:00Z" }),
    ] {
        app.shorten(link).await;
    }
    app.patch("/links/spring", json!({ "url": "example.com/spring" })).await.expect(200);
    app.delete("/links/gone").await.expect(204);
    app.visit("once").await.expect(302);
    add_merged_runs(&app).await?;
    // The first click is folded into runs, and the second stays in the inbox.
    app.visit("spring?utm_source=poster").await.expect(302);
    app.await_clicks("code=spring", 1).await;
    app.store.open().await.clicks.flush(UnixMillis::now(), Enough::Anything).await?;
    app.visit("spring?qr=1").await.expect(302);
    app.await_clicks("code=spring", 2).await;

    let mut answers = Map::new();
    for question in QUESTIONS {
        let mut answer = app.get(question).await.expect(200).json;
        let fields = answer.as_object_mut().context("an answer is an object")?;
        // These follow the clock, as the series of all time does.
        fields.retain(|field, _| !["covers_from", "series", "interval", "to"].contains(&field.as_str()));
        answers.insert(question.into(), answer);
    }
    fs::write(
        record,
        format!("{:#}\n", json!({ "flags": FLAGS, "key": key, "answers": Value::from(answers) })),
    )?;
    app.process.signal(Signal::TERM);
    app.process.await_exit()?;
    Ok(app)
}

/// Over three days, and folded often enough that the runs of rollups and of single clicks are both merged.
async fn add_merged_runs(app: &TestApp) -> Result<()> {
    app.shorten(json!({ "url": "example.com/busy", "code": "busy" })).await;
    let link = app.get("/links/busy").await.text_at("/id").parse()?;
    let (store, now, day) =
        (app.store.open().await.clicks, UnixMillis::now(), Duration::from_secs(24 * 3600));
    // Late enough that the server's claims have lapsed, and that what a merge retired is deleted.
    let later = now + Duration::from_secs(600);
    for batch in 0..12 {
        let mut clicks = Block::default();
        for number in batch * 250..(batch + 1) * 250 {
            let (referrer, mut values) = (format!("site{}.example", number % 7), [""; DIMENSIONS]);
            values[Dimension::Country as usize] = ["DE", "DE", "FR", "JP", "BR"][number as usize % 5];
            values[Dimension::Referrer as usize] = &referrer;
            let at = now - day * 4 + day * 3 / 3000 * number;
            let visitor = Some(u64::from(number % 900).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            clicks.push(&stats::Click {
                at,
                link,
                domain: &Domain::Default,
                bot: number % 11 == 0,
                visitor,
                values,
            });
        }
        store.record(Batch { id: rand::random(), clicks, remember_until: now + day * 20_000 }).await?;
        store.flush(later, Enough::Anything).await?;
    }
    Ok(store.tidy(later, UnixMillis(0)).await?)
}
