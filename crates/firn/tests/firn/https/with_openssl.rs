//! A certificate from files.

use std::fs;

use firn_testbed::servers::{Certificate, free_port, loopback};
use firn_testbed::{Backend, TestApp, eventually, program};
use serde_json::json;

use super::{client, shakes_hands};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs openssl: run `cargo xtask test`"]
async fn files_are_read_again_and_the_last_good_pair_outlasts_a_bad_one() {
    let (folder, address) = (tempfile::tempdir().unwrap(), loopback(free_port()).to_string());
    let [chain, key] = ["chain.pem", "key.pem"].map(|name| folder.path().join(name).display().to_string());
    let [old, new] = [(); 2].map(|()| Certificate::new().unwrap());
    fs::copy(old.server(), &chain).and(fs::copy(old.server(), &key)).unwrap();
    let flags = ["--tls-cert", &chain, "--tls-key", &key, "--https-listen", &address];
    let mut app = TestApp::on(Backend::Sqlite).flags(&flags).start().await;
    let [by_old, by_new] = [&old, &new].map(|certificate| {
        client(&format!("https://{address}"), &app.key, &fs::read(certificate.authority()).unwrap())
    });

    let listed = by_old.get("/domains").await.json["items"][0].take();
    assert_eq!(
        (&listed["base_url"], &listed["certificate"]["state"]),
        (&json!(by_old.base), &json!("valid"))
    );
    let added = by_old.post("/domains", json!({ "name": "other.example" })).await.expect(201);
    assert_eq!(added.json["certificate"]["state"], "failed");
    assert!(added.text_at("/certificate/detail").contains("does not name other.example"));
    by_old
        .post("/domains/other.example/certificate", json!({}))
        .await
        .expect_problem(409, "orders no certificates");

    fs::copy(new.server(), &chain).unwrap();
    app.process.await_line("the key does not fit the certificate").unwrap();
    assert!(shakes_hands(&by_old).await.is_ok() && shakes_hands(&by_new).await.is_err());
    fs::copy(new.server(), &key).unwrap();
    eventually("the new certificate", async || shakes_hands(&by_new).await).await;

    let mut firn = program("firn");
    firn.args(["serve", "--listen", "127.0.0.1:0", "--https-listen", "127.0.0.1:0", "--tls-cert", &chain]);
    let output = firn.args(["--tls-key", "Cargo.toml", "--data-dir"]).arg(folder.path()).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains("no private key in PEM form"), "{complaint}");
}
