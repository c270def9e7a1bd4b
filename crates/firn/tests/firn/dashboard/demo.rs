use firn_testbed::{Api, Process, Signal, program};

#[tokio::test]
async fn the_demo_has_sixty_days_of_clicks_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = program("firn");
    command.args(["demo", "--listen", "127.0.0.1:0"]).current_dir(&folder).env("TMPDIR", folder.path());
    // A real server's settings must not reach it.
    command.env("FIRN_DATA_DIR", folder.path().join("real"));
    let mut demo = Process::spawn(&mut command).unwrap();
    let api = Api::new(&demo.await_ready().unwrap(), &demo.await_line("#key=").unwrap());

    let stats = api.get("/stats").await.expect(200).json;
    let busy_days = stats["series"].as_array().unwrap().iter().filter(|day| day["clicks"] != 0).count();
    assert!(busy_days >= 60, "{busy_days} days have clicks");
    let [clicks, visitors, bots] = ["clicks", "visitors", "bots"].map(|name| stats[name].as_u64().unwrap());
    assert!(visitors > clicks / 2 && bots > 0, "{clicks} clicks, {visitors} visitors, {bots} bots");
    // Only the pipeline turns a User-Agent into a browser's name.
    assert_eq!(stats["breakdowns"]["browser"][0]["value"], "Chrome");

    assert!(stats["revenue"][0]["amount"].as_u64() > Some(0));
    let shared = api.with_key(demo.output().split_once("#token=").unwrap().1.lines().next().unwrap());
    assert!(shared.get("/stats").await.expect(200).all_clicks() > 0);
    assert_eq!(api.get("/webhooks").await.json["items"][0]["state"], "disabled");

    assert_eq!(api.visit("docs").await.expect(302).location(), "https://docs.example.com/start");
    assert!(api.visit("app").await.text.contains("data-demo=\"true\""));

    demo.signal(Signal::INT);
    assert!(demo.await_exit().unwrap().success(), "{}", demo.output());
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}
