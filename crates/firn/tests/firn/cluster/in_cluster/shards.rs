//! More shards, while clicks flow.

use firn_testbed::cluster::Plan;
use firn_testbed::servers::{TestBroker, execute_cql, tools};
use firn_testbed::{Backend, TestStore, eventually, program};
use serde_json::{Value, json};

use super::{new_link, visit_often};

#[tokio::test]
#[ignore = "needs a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn shards_grow_while_clicks_flow_and_outlive_a_replica_and_a_backup() {
    let (store, broker) = (TestStore::private(Backend::Cql).await, TestBroker::shared());
    // As `echo` writes it.
    let url = store.url().unwrap() + "\n";
    let shards = |arguments: &[&str]| {
        tools::run(program("firn").arg("shards").args(arguments).env("FIRN_STORE", &url))
    };
    let mut cluster = Plan::new(url.clone(), broker.url()).replicas(1, 2, 2).start().unwrap();
    let (code, _) = new_link(&cluster).await;
    visit_often(&cluster, &code, 50).await;

    let usable_from = async |version| {
        let update = format!("UPDATE schema_versions SET usable_from = {version} WHERE version = 2");
        execute_cql(url.trim(), &update).await.unwrap();
    };
    usable_from(1).await;
    assert!(shards(&["grow", "4"]).unwrap_err().to_string().contains("firn migrate --finish"));
    usable_from(2).await;
    assert!(shards(&["grow", "257"]).unwrap_err().to_string().contains("at most 256"));
    assert!(shards(&["release", "datacenter1"]).unwrap_err().to_string().contains("still has copies"));
    shards(&["grow", "4"]).unwrap();
    let listed: Value = serde_json::from_str(&shards(&["grow", "2", "--json"]).unwrap()).unwrap();
    assert_eq!(listed["items"], json!([{ "datacenter": null, "shards": 4, "regions": [0] }]));

    cluster.analytics[0].process.kill();
    let mut clicks = 50;
    eventually("every shard to be flushed", async || {
        visit_often(&cluster, &code, 10).await;
        clicks += 10;
        let dump = store.dump().await.unwrap();
        let manifests = dump.lines().filter(|line| line.starts_with("INSERT INTO click_head")).count();
        if manifests == 4 { Ok(()) } else { Err(manifests) }
    })
    .await;
    cluster.await_clicks(&format!("code={code}"), clicks).await;

    let (backups, copy) = (tempfile::tempdir().unwrap(), TestStore::private(Backend::Sqlite).await);
    for name in ["firn-20200101T000000Z.backup", "firn-20210101T000000Z.backup", "a-note.txt"] {
        std::fs::write(backups.path().join(name), "").unwrap();
    }
    tools::run(program("firn").args(["backup", "--keep=2", "--store", &url]).arg(backups.path())).unwrap();
    let mut files: Vec<_> = backups.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(files.len() == 3 && files[1].ends_with("firn-20210101T000000Z.backup"), "{files:?}");
    tools::run(program("firn").arg("restore").arg(&files[2]).env("FIRN_DATA_DIR", copy.folder())).unwrap();
    let everything = firn_store::clicks::Question::about(firn_store::clicks::Subject::Domains(None));
    assert_eq!(copy.open().await.clicks.report(everything).await.unwrap().clicks, clicks);
}
