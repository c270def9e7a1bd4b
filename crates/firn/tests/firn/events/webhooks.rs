use std::collections::BTreeSet;

use firn_core::link::Origin;
use firn_core::webhook::EventType;
use firn_core::{Id, Link, UnixMillis, Workspace};
use firn_store::links::{Action, Event};
use firn_store::webhooks::{Announced, Change};
use firn_testbed::servers::{Receiver, tools};
use firn_testbed::{Answer, Backend, TestApp, eventually, on_both_stores};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    calling_loopback, click, convert, events, read_feed, shorten, subscribe, told, tracked_link, workspace,
};

on_both_stores!(
    every_way_in_has_its_event_and_filters_and_workspaces_hold,
    an_event_is_sent_exactly_if_its_change_was_made,
);

const OF_LINKS: [&str; 3] = ["link.created", "link.updated", "link.deleted"];

async fn every_way_in_has_its_event_and_filters_and_workspaces_hold(backend: Backend) {
    let app = calling_loopback(backend).start().await;
    let [links, tagged, clicks, foreign] = [(); 4].map(|()| Receiver::start());
    let all = json!(EventType::ALL);
    shorten(&app, "before").await;
    app.visit("before").await;
    app.await_clicks("", 1).await;
    subscribe(&workspace(&app).await, &foreign, json!({ "events": all })).await;
    subscribe(&app, &tagged, json!({ "events": all, "tag": "sale" })).await;
    subscribe(&app, &clicks, json!({ "events": ["clicks.recorded"] })).await;
    subscribe(&app, &links, json!({ "events": OF_LINKS })).await;

    let made = app
        .post("/links", json!({ "url": "example.com", "code": "a", "password": "hush" }))
        .await
        .expect(201);
    app.post("/links", json!({ "url": "example.com/other", "code": "a" })).await.expect(409);
    app.patch("/links/a", json!({ "title": "New" })).await.expect(200);
    app.patch("/links/a", json!({ "title": "New" })).await.expect(200);
    app.delete("/links/a?purge=true").await.expect(204);
    app.post(
        "/bulk",
        json!({ "operations": [{ "action": "create", "link": { "url": "example.com", "code": "b" } }] }),
    )
    .await
    .expect(200);
    Answer::to(app.request(Method::POST, "/import").body("code,url\nb,example.com/taken\nc,example.com\n"))
        .await
        .expect(200);
    tracked_link(&app, json!({ "code": "d", "tags": ["sale"] })).await;
    let heard = events(&links, 6).await;
    let expected = [
        "link.created a",
        "link.updated a",
        "link.deleted a",
        "link.created b",
        "link.created c",
        "link.created d",
    ];
    assert_eq!(told(&heard), expected);
    let mut first = made.json;
    first.as_object_mut().unwrap().remove("warnings");
    assert_eq!((&heard[0]["data"], &heard[1]["data"]["title"]), (&first, &json!("New")));
    assert!(heard[0]["timestamp"].as_str().unwrap().parse::<UnixMillis>().is_ok());

    join_all((0..600).map(|_| app.visit("b"))).await;
    let sale = json!({ "click": click(&app, "d").await, "name": "sale", "external_id": "1", "amount": 900, "currency": "EUR" });
    convert(&app, sale.clone()).await.expect(201);
    convert(&app, sale).await.expect(200);
    convert(&app, json!({ "refund_of": "1", "external_id": "2", "amount": 100 })).await.expect(201);
    let in_batches = |receiver: &Receiver| -> Vec<Value> {
        receiver
            .events()
            .iter()
            .flat_map(|event| event["data"]["clicks"].as_array().cloned().unwrap_or_default())
            .collect()
    };
    eventually("the clicks", async || {
        Some(in_batches(&clicks).len()).filter(|&count| count >= 601).ok_or("")
    })
    .await;
    let texts = |clicks: &[Value]| clicks.iter().map(Value::to_string).collect::<BTreeSet<_>>();
    assert_eq!(texts(&in_batches(&clicks)), texts(&read_feed(&app, "", String::new()).await.0[1..]));
    assert!(
        in_batches(&clicks).len() == 601
            && clicks.requests().iter().all(|request| request.body.len() < 100_000)
    );

    let mut heard = events(&tagged, 4).await;
    heard.retain(|event| event["type"] != "clicks.recorded");
    assert_eq!(told(&heard), ["link.created d", "conversion.created d", "conversion.refunded d"]);
    assert_eq!([&heard[1], &heard[2]].map(|event| &event["data"]["refunded"]), [0, 100]);
    assert_eq!((in_batches(&tagged).len(), foreign.requests().len(), links.requests().len()), (1, 0, 6));
}

/// The test plays a writer that is killed before or after its change, while no server runs.
async fn an_event_is_sent_exactly_if_its_change_was_made(backend: Backend) {
    let (mut app, receiver) = (calling_loopback(backend).start().await, Receiver::start());
    shorten(&app, "old").await;
    subscribe(&app, &receiver, json!({ "events": OF_LINKS })).await;
    app.process.signal(firn_testbed::Signal::TERM);
    app.process.await_exit().unwrap();

    let (store, at) = (app.store.open().await, UnixMillis::now());
    let announce = async |event, change| {
        let events = || vec![Announced { event, at, change, tags: Vec::new() }];
        store.registry.announce(&Workspace::DEFAULT, events).await.unwrap();
    };
    let key =
        |code: &str| firn_core::LinkKey { domain: firn_core::Domain::Default, code: code.parse().unwrap() };
    let old = store.links.get(&key("old")).await.unwrap().unwrap();
    let [never, made, late] = [(1, "never"), (2, "made"), (3, "late")]
        .map(|(id, code)| Link::new(Id::from_bits(id), key(code), Origin::Chosen, old.url.clone(), at));
    for link in [&never, &made, &late] {
        announce(EventType::LinkCreated, Change::Created(link.clone().into())).await;
    }
    let _ = store.links.insert(&made).await.unwrap();
    let edit = |title: &str, at| {
        let event = Event { version: 2, at, by: "test".into(), action: Action::Edited, changes: Vec::new() };
        (Link { title: Some(title.into()), version: 2, ..old.clone() }, event)
    };
    let (lost, won) = (edit("lost", at), edit("won", UnixMillis(at.0 + 1)));
    for (link, event) in [&lost, &won] {
        announce(EventType::LinkUpdated, Change::replaced(link, event)).await;
    }
    let _ = store.links.replace(&old, &won.0, &won.1).await.unwrap();
    store.keep_proof_of_versions(&won.0).await.unwrap();
    let _ = store.links.purge(&won.0).await.unwrap();

    app.restart();
    assert_eq!(events(&receiver, 2).await[1]["data"]["title"], "won");
    // As from a writer that was only paused.
    let _ = store.links.insert(&late).await.unwrap();
    events(&receiver, 3).await;
    shorten(&app, "last").await;
    assert_eq!(
        told(&events(&receiver, 4).await),
        ["link.created made", "link.updated old", "link.created late", "link.created last"]
    );
}

#[tokio::test]
#[ignore = "needs standardwebhooks: run `cargo xtask test`"]
async fn with_python_clients_the_standards_own_library_accepts_both_secrets_after_a_rotation() {
    let (app, receiver) = (calling_loopback(Backend::Sqlite).start().await, Receiver::start());
    let made =
        app.post("/webhooks", json!({ "url": receiver.url(), "events": ["link.created"] })).await.expect(201);
    let path = format!("/webhooks/{}", made.text_at("/id"));
    app.shorten(json!({ "url": "example.com", "title": "Grüße ✓" })).await;
    events(&receiver, 1).await;
    let secrets = [
        made.text_at("/secret"),
        app.post(&format!("{path}/secret"), json!({})).await.expect(200).text_at("/secret"),
    ];
    app.post(&format!("{path}/test"), json!({})).await.expect(200);
    let verify = "import json, sys, standardwebhooks as s; s.Webhook(sys.argv[1]).verify(sys.argv[2], json.loads(sys.argv[3]))";
    let accepted = |request: &firn_testbed::servers::Received| {
        let headers = json!(request.headers).to_string();
        secrets.each_ref().map(|secret| {
            tools::run(tools::python().args(["-c", verify, secret, &request.body, &headers])).is_ok()
        })
    };
    assert_eq!(Vec::from_iter(receiver.requests().iter().map(accepted)), [[true, false], [true, true]]);
    for text in [app.get("/webhooks").await.text, app.get(&path).await.text, app.get("/audit").await.text] {
        assert!(!text.contains("whsec_"), "{text}");
    }
}

#[tokio::test]
async fn bad_input_is_named_and_no_private_address_or_proxy_is_called() {
    let (receiver, proxy) = (Receiver::start(), Receiver::start());
    let app = TestApp::on(Backend::Sqlite)
        .variable("HTTP_PROXY", &proxy.url())
        .flags(&["--outbound-allow", "127.0.0.2/32"])
        .start()
        .await;
    let admitted = Receiver::at(([127, 0, 0, 2], 0).into());
    for (body, words) in [
        (json!({ "url": receiver.url(), "events": OF_LINKS }), "--outbound-allow"),
        (
            json!({ "url": receiver.url().replace("127.0.0.1", "localhost"), "events": OF_LINKS }),
            "not a public address",
        ),
        (json!({ "url": "ftp://127.0.0.2/", "events": OF_LINKS }), "http or https"),
        (json!({ "events": OF_LINKS }), "url: this field is required"),
        (json!({ "url": admitted.url(), "events": [] }), "at least one of link.created"),
        (json!({ "url": admitted.url(), "events": ["link.clicked"] }), "clicks.recorded"),
    ] {
        app.post("/webhooks", body).await.expect_problem(422, words);
    }
    let path = subscribe(&app, &admitted, json!({ "events": OF_LINKS })).await;
    app.patch(&path, json!({ "url": receiver.url() })).await.expect_problem(422, "not a public address");
    for event in EventType::ALL {
        assert_eq!(
            app.post(&format!("{path}/test"), json!({ "type": event })).await.expect(200).json["succeeded"],
            true
        );
        let sample = admitted.requests().pop().unwrap().json();
        assert_eq!((&sample["type"], &sample["test"]), (&json!(event), &json!(true)));
    }
    assert!(receiver.requests().is_empty() && proxy.requests().is_empty());
    for _ in 1..20 {
        subscribe(&app, &admitted, json!({ "events": OF_LINKS })).await;
    }
    app.post("/webhooks", json!({ "url": admitted.url(), "events": OF_LINKS }))
        .await
        .expect_problem(409, "at most 20");
}
