use firn_core::UnixMillis;
use firn_core::snowflake::Layout;
use firn_store::workers::RecordedLayout;
use firn_testbed::{Backend, TestApp, TestStore, on_both_stores, program};
use serde_json::json;

use super::{PORTS, await_id, ids_in, metric, refusal};

on_both_stores!(the_first_start_fixes_the_layout_unless_the_clock_does_not_fit_it);

pub fn serve(store: &TestStore, flags: &[&str]) -> std::process::Command {
    let mut command = program("firn");
    command.arg("serve").args(flags).env("FIRN_DATA_DIR", store.folder());
    command.envs(store.url().map(|url| ("FIRN_STORE", url)));
    command
}

async fn the_first_start_fixes_the_layout_unless_the_clock_does_not_fit_it(backend: Backend) {
    let store = TestStore::private(backend).await;
    let said = refusal(&mut serve(&store, &["--epoch", "2999-01-01"]));
    assert!(said.contains("before the epoch, 2999-01-01T00:00:00Z"), "{said}");

    let classic = ["--epoch", "1420070400000", "--region-bits", "0", "--worker-id", "1023"];
    let mut app = TestApp::on(backend).flags(&classic).start_on(store);
    let before = UnixMillis::now();
    let id = ids_in(&app.post("/ids", json!({})).await.expect(200))[0];
    let parts = Layout::new(UnixMillis(1_420_070_400_000), 0).decode(id);
    assert!(parts.worker == 1023 && (before..=UnixMillis::now()).contains(&parts.timestamp), "{parts:?}");
    assert_eq!(app.get(&format!("/ids/{id}")).await.json, json!(parts));
    app.process.kill();

    for other in [["--epoch", "2015-01-01"], ["--region-bits", "0"]] {
        let said = refusal(&mut serve(&app.store, &other));
        assert!(said.contains("has recorded --epoch 2015-01-01T00:00:00Z --region-bits 0"), "{said}");
    }
}

#[tokio::test]
async fn a_server_whose_clock_is_before_its_recorded_epoch_runs_and_says_why_it_does_not_mint() {
    let store = TestStore::private(Backend::Sqlite).await;
    let layout = Layout::new("2999-01-01T00:00:00Z".parse().unwrap(), 3);
    store.open().await.registry.set(&RecordedLayout(layout)).await.unwrap();
    let app = TestApp::on(Backend::Sqlite).flags(&PORTS).flags(&["--epoch", "2999-01-01"]).start_on(store);
    let answer = app.post("/ids", json!({})).await.expect_problem(503, "before the epoch");
    assert_eq!(answer.json["code"], "clock_before_epoch");
    assert_eq!(metric(&app.process, &["firn_ids_refusals_total", "clock_before_epoch"]).await, 1.0);
    assert!(app.visit("readyz").await.expect(503).text.contains("before the epoch"));
}

#[tokio::test]
async fn a_pod_takes_its_ordinal() {
    let pod = TestApp::on(Backend::Sqlite)
        .flags(&["--worker-id", "ordinal"])
        .variable("HOSTNAME", "firn-id-gen-12");
    assert_eq!(await_id(&*pod.start().await).await.worker, 12);
}

#[tokio::test]
async fn bad_settings_are_reported_together() {
    let store = TestStore::private(Backend::Sqlite).await;
    let cases: [(&[&str], &[&str]); 3] = [
        (&["--region", "8", "--worker-id", "128"], &["region 8 is out of range", "from 0 to 127"]),
        (
            &["--epoch", "soon", "--region-bits", "11", "--worker-id", "ordinal", "--worker-lease", "5ms"],
            &["--epoch", "from 0 to 10", "\"laptop\" does not end in an ordinal", "from 1s to 1h"],
        ),
        (
            &[
                "--code-length",
                "5",
                "--code-strategy",
                "hash",
                "--code-alphabet",
                "a-z",
                "--worker-id",
                "any",
            ],
            &["from 6 to 64", "`counter`", "each written out", "expected lease"],
        ),
    ];
    for (flags, complaints) in cases {
        let said = refusal(serve(&store, flags).env("HOSTNAME", "laptop"));
        assert!(complaints.iter().all(|complaint| said.contains(complaint)), "{said}");
    }
    let said = refusal(program("firn-id-gen").args(["--ids-only", "--region", "9"]));
    assert!(["needs etcd://", "--admin-key", "region 9"].iter().all(|words| said.contains(words)), "{said}");
    assert!(!said.contains("--broker"), "{said}");
}

#[tokio::test]
async fn a_grpc_port_in_use_is_named() {
    let (store, taken) =
        (TestStore::private(Backend::Sqlite).await, std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let said = refusal(&mut serve(&store, &["--grpc-listen", &taken.local_addr().unwrap().to_string()]));
    assert!(said.contains("choose another address with --grpc-listen"), "{said}");
}
