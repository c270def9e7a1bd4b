use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use firn_testbed::{Answer, Api, BROWSER, Backend, Signal, TestApp, eventually};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::destination_of;

firn_testbed::on_both_stores!(kill_9_under_load_loses_no_link_repeats_no_id_and_counts_each_click_once);

#[derive(Default)]
struct Tally {
    sent: AtomicU64,
    answered: AtomicU64,
    created: AtomicU64,
}

/// Until the server is gone, as the next one does too.
async fn keep_visiting(api: &Api, code: &str, tally: &Tally) {
    loop {
        tally.sent.fetch_add(1, SeqCst);
        let Ok(answer) = Answer::try_to(api.public(Method::GET, code).header("user-agent", BROWSER)).await
        else {
            return;
        };
        answer.expect(302);
        tally.answered.fetch_add(1, SeqCst);
    }
}

/// Answers with the links that were acknowledged, and the other IDs that were minted.
async fn keep_creating(api: &Api, tally: &Tally) -> (Vec<Value>, Vec<Value>) {
    let (mut links, mut ids) = (Vec::new(), Vec::new());
    let post = |path, body: Value| Answer::try_to(api.request(Method::POST, path).json(&body));
    loop {
        let url = format!("https://example.com/{}", tally.created.fetch_add(1, SeqCst));
        let Ok(link) = post("/links", json!({ "url": url })).await else { return (links, ids) };
        links.push(link.expect(201).json);
        let Ok(minted) = post("/ids", json!({ "count": 20 })).await else { return (links, ids) };
        ids.extend(minted.json["ids"].as_array().unwrap().clone());
    }
}

async fn kill_9_under_load_loses_no_link_repeats_no_id_and_counts_each_click_once(backend: Backend) {
    let mut app = TestApp::start(backend).await;
    let code = app.shorten(json!({ "url": "https://example.com/" })).await;
    let (tally, mut links, mut ids) = (Tally::default(), Vec::new(), Vec::new());
    // Short and long lives, so that a kill finds segments open, sealed and on their way.
    for clicks in [1500, 50, 600] {
        let api = Api::clone(&app);
        let enough = (tally.answered.load(SeqCst) + clicks, tally.created.load(SeqCst) + 6);
        let killing = async {
            let has_run =
                || tally.answered.load(SeqCst) >= enough.0 && tally.created.load(SeqCst) >= enough.1;
            eventually("the load", async || has_run().then_some(()).ok_or(())).await;
            app.process.kill();
        };
        let visiting = join_all((0..8).map(|_| keep_visiting(&api, &code, &tally)));
        let creating = join_all((0..2).map(|_| keep_creating(&api, &tally)));
        for (more_links, more_ids) in tokio::join!(creating, visiting, killing).0 {
            links.extend(more_links);
            ids.extend(more_ids);
        }
        app.restart();
    }

    for link in &links {
        assert_eq!(destination_of(&app, link["code"].as_str().unwrap()).await, link["url"]);
    }
    ids.extend(links.iter().map(|link| link["id"].clone()));
    assert_eq!(HashSet::<_>::from_iter(&ids).len(), ids.len());

    // After a drain nothing is left to ship, so a click counted twice could not arrive later.
    app.process.signal(Signal::TERM);
    app.process.await_exit().unwrap();
    app.restart();
    let (answered, sent) = (tally.answered.into_inner(), tally.sent.into_inner());
    let counted = eventually("every answered click", async || {
        let counted = app.get(&format!("/stats?code={code}")).await.json["clicks"].as_u64();
        counted.filter(|&counted| counted >= answered).ok_or((counted, answered))
    });
    let counted = counted.await;
    assert!(counted <= sent, "{counted} were counted, and only {sent} sent");
}
