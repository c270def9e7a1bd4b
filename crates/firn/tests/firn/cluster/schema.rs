//! `firn migrate`, the schema's versions, and a store that is silent or has a password and TLS.

use std::process::Command;

use firn_testbed::servers::{Cassandra, Certificate, tools};
use firn_testbed::{Api, Backend, Process, TestStore, program, unique};
use serde_json::json;

use super::complaint;

fn migrate(store: &str) -> Command {
    let mut command = program("firn");
    command.args(["migrate", "--store", store]);
    command
}

fn serve(store: &str, folder: &std::path::Path) -> Process {
    let mut command = program("firn");
    command
        .args(["serve", "--listen=127.0.0.1:0", "--admin-key=key", "--store", store])
        .env("FIRN_DATA_DIR", folder);
    Process::spawn(&mut command).unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
async fn on_cql_a_server_refuses_a_schema_that_is_too_old_or_too_new() {
    let store = TestStore::private(Backend::Cql).await;
    let url = store.url().unwrap();
    let execute = async |statement| firn_testbed::servers::execute_cql(&url, statement).await.unwrap();
    let refusal = || serve(&url, store.folder()).await_ready().unwrap_err().to_string();
    assert!(tools::run(&mut migrate(&url)).unwrap().contains("is up to date"));

    execute("INSERT INTO schema_versions (version, usable_from) VALUES (900, 1)").await;
    let mut server = serve(&url, store.folder());
    let code = Api::new(&server.await_ready().expect("an old program runs during an upgrade"), "key")
        .shorten(json!({ "url": "https://example.com/" }))
        .await;
    drop(server);

    execute("INSERT INTO schema_versions (version, usable_from) VALUES (901, 901)").await;
    assert!(refusal().contains("written by a newer version of Firn"));
    assert!(complaint(&mut migrate(&url)).contains("written by a newer version of Firn"));

    execute("DELETE FROM schema_versions WHERE version IN (1, 2, 900, 901)").await;
    execute("INSERT INTO schema_versions (version, usable_from) VALUES (0, 0)").await;
    assert!(refusal().contains("run `firn migrate`"));
    // Every statement runs again here, as after a migration that was cut short.
    tools::run(&mut migrate(&url)).unwrap();
    let mut server = serve(&url, store.folder());
    Api::new(&server.await_ready().unwrap(), "key").visit(&code).await.expect(302);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
async fn on_cql_older_versions_may_start_until_the_upgrade_is_finished() {
    let store = TestStore::private(Backend::Cql).await;
    let url = store.url().unwrap();
    let is_usable_from = async |version| {
        store.dump().await.unwrap().contains(&format!(r#""version": 2, "usable_from": {version}"#))
    };
    assert!(is_usable_from(2).await, "a new keyspace needs no finishing");
    firn_testbed::servers::execute_cql(&url, "DELETE FROM schema_versions WHERE version = 2").await.unwrap();

    assert!(tools::run(&mut migrate(&url)).unwrap().contains("run `firn migrate --finish`"));
    let mut server = serve(&url, store.folder());
    server.await_ready().unwrap();
    assert!(server.output().contains("the upgrade is not finished") && is_usable_from(1).await);
    assert!(tools::run(migrate(&url).arg("--finish")).unwrap().contains("The upgrade is finished"));
    assert!(is_usable_from(2).await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
async fn on_cql_a_server_tries_again_when_its_first_connection_is_never_answered() {
    let store = TestStore::shared(Backend::Cql).await;
    let (relay, url) = store.relayed().unwrap();
    relay.stall();
    let mut server = serve(&url, store.folder());
    server.await_line("no answer within").unwrap();
    relay.restore();
    Api::new(&server.await_ready().unwrap(), "key").visit("readyz").await.expect(200);
}

#[test]
#[ignore = "needs a CQL server: run `cargo xtask test`"]
fn on_cql_more_copies_than_nodes_are_refused() {
    let store =
        format!("scylla://{}/{}", std::env::var("FIRN_TEST_CQL").unwrap(), unique("firn").replace('-', "_"));
    assert!(
        complaint(migrate(&store).args(["--replication", "999"]))
            .contains("replication 999 needs as many nodes")
    );
}

/// One test, since a server of its own takes seconds to start.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Java and Maven: run `cargo xtask test`"]
async fn with_own_cassandra_a_server_waits_for_its_schema_and_outlives_a_kill_over_tls_with_a_password() {
    let (certificate, folder) = (Certificate::new().unwrap(), tempfile::tempdir().unwrap());
    let mut cassandra = Cassandra::secured(&certificate).unwrap();
    let address =
        |login: &str, options: &str| format!("scylla://{login}{}/firn?{options}", cassandra.hosts());
    let (login, trust) = ("cassandra:cassandr%61@", format!("ca={}", certificate.authority().display()));
    let (anonymous, trust) = (trust.clone(), format!("{trust}&identity={}", certificate.server().display()));
    let keyless = format!("{anonymous}&identity={}", certificate.authority().display());
    let refusals = [
        (address("cassandra:hunter2@", &trust), "password"),
        (address("", &trust), "uthenticat"),
        (address(login, "tls=true"), "certificate"),
        (address(login, "ca=/no/such.pem"), "cannot read the certificates in /no/such.pem"),
        (address(login, &anonymous), "cannot open scylla://"),
        (address(login, &keyless), "cannot read the private key in"),
        (address(login, ""), "cannot open scylla://"),
    ];
    for (store, cause) in refusals {
        let said = complaint(&mut migrate(&store));
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }

    let store = address(login, &trust);
    let mut server = serve(&store, folder.path());
    server.await_line("has no schema yet").unwrap();
    assert!(tools::run(&mut migrate(&store)).unwrap().contains("is ready, at schema version"));
    let api = Api::new(&server.await_ready().unwrap(), "key");
    let code = api.shorten(json!({ "url": "https://example.com/" })).await;

    cassandra.kill(0);
    api.visit(&code).await.expect(503);
    cassandra.restart(0).unwrap();
    let redirects = async || Some(api.visit(&code).await.status).filter(|&status| status == 302).ok_or(());
    firn_testbed::eventually("the link that was acknowledged before the kill", redirects).await;
}
