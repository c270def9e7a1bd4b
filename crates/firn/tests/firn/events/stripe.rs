//! The events are cut down to the fields that Firn reads.

use firn_core::UnixMillis;
use firn_testbed::{Answer, Api, Backend, TestApp, on_both_stores};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Method;
use serde_json::{Value, json};

use super::{click, tracked_link, workspace};

on_both_stores!(a_payment_counts_once_in_whatever_order_its_events_come);

const SECRET: &str = "whsec_0123456789abcdefghijklmnop";

async fn deliver(api: &Api, kind: &str, object: Value, secret: &str, age: i64) -> Answer {
    let (body, time) =
        (json!({ "type": kind, "data": { "object": object } }).to_string(), UnixMillis::now().0 / 1000 - age);
    let signer = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes())
        .unwrap()
        .chain_update(format!("{time}.{body}"));
    let header =
        format!("t={time},v1={},v1={},v0=00", "0".repeat(64), hex::encode(signer.finalize().into_bytes()));
    let url = api.get("/stripe").await.expect(200).text_at("/url");
    Answer::to(api.http.post(url).header("Stripe-Signature", header).body(body)).await
}

async fn a_payment_counts_once_in_whatever_order_its_events_come(backend: Backend) {
    let app = TestApp::start(backend).await;
    let api = workspace(&app).await;
    let code = tracked_link(&api, json!({})).await;
    let checkout = async |mut fields: Value| {
        (fields["client_reference_id"], fields["id"]) = (click(&api, &code).await.into(), "cs_1".into());
        fields
    };
    let paid_once = checkout(json!({ "payment_intent": "pi_1", "payment_status": "paid", "amount_total": 4900, "currency": "eur" })).await;
    let completed = "checkout.session.completed";
    deliver(&api, completed, paid_once.clone(), SECRET, 0).await.expect_problem(400, "not signed");
    let connect = async |secret| {
        Answer::to(api.request(Method::PUT, "/stripe").json(&json!({ "secret": secret }))).await
    };
    connect("sk_live_0123456789abcdefghij").await.expect_problem(422, "whsec_");
    assert!(!connect(SECRET).await.expect(200).text.contains(SECRET));
    for (secret, age) in [("whsec_another", 0), (SECRET, 400), (SECRET, -400)] {
        deliver(&api, completed, paid_once.clone(), secret, age).await.expect(400);
    }

    let invoice = |id, customer, amount, currency| json!({ "id": id, "customer": customer, "amount_paid": amount, "currency": currency });
    let refund = |payment, sum| json!({ "id": format!("ch_{payment}"), "payment_intent": payment, "amount_refunded": sum, "currency": "eur" });
    let subscribed = json!({ "customer": "cus_1", "invoice": "in_1", "payment_status": "paid", "amount_total": 1000, "currency": "eur" });
    let trial = json!({ "customer": "cus_2", "payment_status": "no_payment_required", "amount_total": 0, "currency": "isk" });
    for (kind, object, outcome) in [
        (completed, paid_once.clone(), "recorded"),
        (completed, paid_once, "known already"),
        (
            "invoice_payment.paid",
            json!({ "invoice": "in_1", "payment": { "payment_intent": "pi_2" } }),
            "noted",
        ),
        ("invoice.paid", invoice("in_1", "cus_1", 1000, "eur"), "ignored"),
        (completed, checkout(subscribed).await, "recorded"),
        ("invoice.paid", invoice("in_1", "cus_1", 1000, "eur"), "known already"),
        ("invoice.paid", invoice("in_2", "cus_1", 1000, "eur"), "recorded"),
        (completed, checkout(trial).await, "noted"),
        ("invoice.paid", invoice("in_3", "cus_2", 50_000, "isk"), "recorded"),
        (
            completed,
            json!({ "id": "cs_9", "client_reference_id": "cart-7", "payment_status": "paid", "amount_total": 1, "currency": "eur" }),
            "ignored",
        ),
        ("charge.refunded", refund("pi_1", 900), "recorded"),
        ("charge.refunded", refund("pi_1", 400), "known already"),
        ("charge.refunded", refund("pi_2", 1000), "recorded"),
        ("charge.refunded", refund("pi_9", 1), "ignored"),
        ("customer.created", json!({}), "ignored"),
    ] {
        let answer = deliver(&api, kind, object.clone(), SECRET, 0).await.expect(200).text_at("/outcome");
        assert!(answer.starts_with(outcome), "{kind} {object}: {answer}");
    }
    let report = api.get("/stats").await.json;
    assert_eq!(report["conversions"], json!([{ "name": "sale", "count": 4 }]));
    assert_eq!(
        report["revenue"],
        json!([{ "currency": "EUR", "amount": 5000 }, { "currency": "ISK", "amount": 500 }])
    );
    api.delete("/stripe").await.expect(204);
    deliver(&api, "invoice.paid", invoice("in_4", "cus_1", 1, "eur"), SECRET, 0).await.expect(400);
}
