use firn_core::Id;
use firn_testbed::{Backend, TestApp, program};
use serde_json::{Value, json};

use super::refusal;

fn decode(arguments: &[&str]) -> Value {
    let output = program("firn").args(["id", "decode", "--json"]).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn decode_needs_no_server_and_reads_other_layouts() {
    assert_eq!(decode(&["7H09ny65zD"]), decode(&["104148763141017605"]));
    assert_eq!(decode(&["--base62", "10"])["id"], "62");
    for epoch in ["1420070400000", "2015-01-01", "2015-01-01T01:00:00+01:00"] {
        let parts = decode(&["175928847299117063", "--epoch", epoch, "--region-bits", "5"]);
        let expected = json!({
            "id": "175928847299117063", "base62": "cZKS0Tp37x", "timestamp": "2016-04-30T11:18:25.796Z",
            "region": 1, "worker": 0, "sequence": 7,
        });
        assert_eq!(parts, expected);
    }
    assert!(refusal(program("firn").args(["id", "decode", "a_b"])).contains("'_' is not a Base62 digit"));
}

#[tokio::test]
async fn next_prints_an_id_a_line_and_workers_says_who_minted_them() {
    let app = TestApp::on(Backend::Sqlite).flags(&["--region", "2", "--worker-id", "17"]).start().await;
    let printed = app.run(&["id", "next", "--count", "3"]);
    let ids: Vec<Id> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(ids.len(), 3);
    let words = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(app.run(&["id", "decode", &ids[0].to_string()])).contains("Region 2 Worker 17"));
    let workers = words(app.run(&["id", "workers"]));
    assert!(
        workers.contains("2 17 held") && workers.contains(&format!("(process {})", app.process.id())),
        "{workers}"
    );
    assert!(app.run_failing(&["id", "next", "--count", "10001"]).contains("10000"));
}
