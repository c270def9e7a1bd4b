use firn_testbed::servers::{Receiver, Reply, tools};
use firn_testbed::{Answer, Backend, TestStore, eventually, on_both_stores, program};
use reqwest::Method;
use serde_json::json;

use super::{calling_loopback, click, convert, events, read_feed, subscribe, told, tracked_link};

on_both_stores!(all_of_it_goes_on_after_a_restore_into_sqlite);

async fn all_of_it_goes_on_after_a_restore_into_sqlite(backend: Backend) {
    let (mut app, receiver) = (calling_loopback(backend).start().await, Receiver::start());
    receiver.answer_with(|_| Reply::status(503));
    let path = subscribe(&app, &receiver, json!({ "events": ["link.created", "clicks.recorded"] })).await;
    tracked_link(&app, json!({ "code": "ad" })).await;
    let token = click(&app, "ad").await;
    let sale = json!({ "click": token, "customer": "c1", "name": "sale", "external_id": "1", "amount": 900, "currency": "EUR" });
    convert(&app, sale.clone()).await.expect(201);
    convert(&app, json!({ "refund_of": "1", "external_id": "2", "amount": 100 })).await.expect(201);
    Answer::to(app.request(Method::PUT, "/stripe").json(&json!({ "secret": "whsec_0123456789abcdef" })))
        .await
        .expect(200);
    let shared =
        app.post("/shares", json!({ "code": "ad", "conversions": true })).await.expect(201).text_at("/token");
    app.await_clicks("", 1).await;
    let (before, cursor) = read_feed(&app, "", String::new()).await;
    eventually("a failure", async || {
        Some(app.get(&path).await.json).filter(|webhook| webhook["state"] == "failing").ok_or("")
    })
    .await;
    app.process.kill();

    let (file, restored) =
        (app.store.folder().join("saved.backup"), TestStore::private(Backend::Sqlite).await);
    let store = app.store.url().map(|url| ("FIRN_STORE", url));
    tools::run(program("firn").arg("backup").arg(&file).env("FIRN_DATA_DIR", app.store.folder()).envs(store))
        .unwrap();
    tools::run(program("firn").arg("restore").arg(&file).env("FIRN_DATA_DIR", restored.folder())).unwrap();
    receiver.answer_with(|_| Reply::status(200));
    let app = calling_loopback(Backend::Sqlite).start_on(restored);

    let mut heard = told(&events(&receiver, 2).await);
    heard.sort();
    assert_eq!(heard, ["clicks.recorded ?", "link.created ad"]);
    convert(&app, sale).await.expect(200);
    convert(&app, json!({ "click": token, "name": "signup", "external_id": "3" })).await.expect(201);
    convert(
        &app,
        json!({ "customer": "c1", "name": "sale", "external_id": "4", "amount": 50, "currency": "EUR" }),
    )
    .await
    .expect(201);
    app.visit("ad").await;
    assert_eq!(
        app.with_key(&shared).await_clicks("", 2).await["revenue"],
        json!([{ "currency": "EUR", "amount": 850 }])
    );
    assert_eq!(app.get("/stripe").await.json["connected"], true);
    let (all, later) = (read_feed(&app, "", String::new()).await.0, read_feed(&app, "", cursor).await.0);
    assert_eq!((all.len(), &all[0]["id"], &all[1..]), (2, &before[0]["id"], &later[..]));
}
