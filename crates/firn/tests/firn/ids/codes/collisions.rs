//! Each strategy where its codes collide: from two instances at once on CQL, and from one on SQLite, which has no
//! second.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use firn_core::snowflake::{Generator, Layout, Node, Permutation, WorkerRow};
use firn_core::{Code, Domain, Id, Link, LinkKey, UnixMillis};
use firn_store::codes::Counter;
use firn_testbed::{Api, Backend, Process, TestApp, on_both_stores};
use futures_util::future::join_all;
use serde_json::Value;

use super::link_by;

on_both_stores!(every_caller_gets_a_code_of_its_own);

struct Instances {
    apis: Vec<Api>,
    _second: Option<Process>,
    app: TestApp,
    codes: HashSet<String>,
}

async fn every_caller_gets_a_code_of_its_own(backend: Backend) {
    // Two letters in six places spell 64 codes.
    let settings = TestApp::on(backend).private().flags(&["--code-length", "6", "--code-alphabet", "ab"]);
    let app = settings.clone().flags(&["--worker-id", "0"]).start().await;
    let second =
        (backend == Backend::Cql).then(|| settings.flags(&["--worker-id", "1"]).launch(&app.store, &app.key));
    let (second, api) = second.unzip();
    let apis = [(*app).clone()].into_iter().chain(api).collect();
    let mut instances = Instances { apis, _second: second, app, codes: HashSet::new() };

    // Each asks for more codes than the space holds. The pool's first round wakes it.
    for (strategy, count) in [("pool", 4), ("pool", 70), ("random", 70)] {
        instances.create(strategy, count).await;
    }
    assert!(instances.codes.iter().all(|code| code.bytes().all(|byte| b"ab".contains(&byte))));
    assert!(instances.codes.iter().any(|code| code.len() == 6));
    instances.counter_passes_over_chosen_codes().await;
    instances.snowflake_passes_over_chosen_codes().await;
}

impl Instances {
    async fn create(&mut self, strategy: &str, count: usize) -> Vec<Value> {
        let mut links = Vec::new();
        for callers in self.apis.iter().cycle().take(count).collect::<Vec<_>>().chunks(10) {
            links.extend(join_all(callers.iter().map(|api| link_by(api, strategy))).await);
        }
        for link in &links {
            assert!(self.codes.insert(link["code"].as_str().unwrap().into()), "{strategy} repeated {link}");
        }
        links
    }

    async fn choose(&mut self, codes: Vec<String>) {
        let link = |code: &String| {
            let key = LinkKey { domain: Domain::default(), code: code.parse::<Code>().unwrap() };
            let url = serde_json::from_value("https://example.com/chosen".into()).unwrap();
            Link::new(
                Id::from_bits(rand::random()),
                key,
                firn_core::link::Origin::Chosen,
                url,
                UnixMillis::now(),
            )
        };
        let links: Vec<_> = codes.iter().map(link).collect();
        let _claims = self.app.store.open().await.links.insert_all(&links).await.unwrap();
        self.codes.extend(codes);
    }

    async fn counter_passes_over_chosen_codes(&mut self) {
        let (key, _) = Counter::reserve(&self.app.store.open().await.registry, 0).await.unwrap();
        let permutation = Permutation::new(&key);
        let both_ranges =
            |numbers: std::ops::Range<u64>| numbers.flat_map(|number| [number, 10_000 + number]);
        self.choose(both_ranges(0..5).map(|number| permutation.text(number)).collect()).await;
        let following: Vec<_> = both_ranges(5..25).map(|number| permutation.text(number)).collect();
        for link in self.create("counter", 20).await {
            assert!(following.iter().any(|code| link["code"] == *code), "{link}");
        }
    }

    /// Takes the first code of each of some coming milliseconds, until a link has been minted among them.
    async fn snowflake_passes_over_chosen_codes(&mut self) {
        let (mut lead, mut width) = (Duration::from_millis(500), 100);
        for _ in 0..10 {
            let (began, from) = (Instant::now(), UnixMillis::now() + lead);
            let window = from..UnixMillis(from.0 + width);
            let mut codes = Vec::new();
            for worker in 0..self.apis.len() as u16 {
                let mut generator = Generator::new(Layout::DEFAULT);
                generator
                    .reserve(&WorkerRow { reserved_until: window.end, ..WorkerRow::unused(Node(worker)) });
                let first_at = |ms| generator.mint(UnixMillis(from.0 + ms), 1).unwrap().first.base62();
                codes.extend((0..width).map(first_at));
            }
            self.choose(codes).await;
            let took = began.elapsed();
            if let Some(early) = lead.checked_sub(took) {
                tokio::time::sleep(early).await;
                while UnixMillis::now() < window.end {
                    // One caller each, so that every ID is the first of its millisecond.
                    for link in self.create("snowflake", self.apis.len()).await {
                        let id: Id = link["id"].as_str().unwrap().parse().unwrap();
                        if link["code"] != id.base62()
                            || window.contains(&Layout::DEFAULT.decode(id).timestamp)
                        {
                            return;
                        }
                    }
                }
                width *= 2;
            }
            // This machine's own pace sets the next lead.
            lead = took * 3;
        }
        panic!("no link was minted while its code was taken");
    }
}
