mod on_etcd {
    use firn_testbed::servers::Relay;
    use firn_testbed::{Api, Backend, Process, TestApp, eventually};
    use serde_json::json;

    use crate::ids::settings::serve;
    use crate::ids::{await_id, etcd_place, ids_only, refusal};

    fn start(etcd: &str, flags: &[&str]) -> (Process, Api) {
        let mut process = Process::spawn(&mut ids_only(etcd, flags)).unwrap();
        let api = Api::new(&process.await_ready().unwrap(), "admin");
        (process, api)
    }

    #[tokio::test]
    #[ignore = "needs etcd: run `cargo xtask test`"]
    async fn ids_alone_need_no_store_and_etcd_keeps_their_workers_and_layout() {
        let place = etcd_place();
        let (one, other) = (start(&place, &[]), start(&place, &[]));
        assert_ne!(await_id(&one.1).await.worker, await_id(&other.1).await.worker);
        assert_eq!(one.1.get("/workers").await.json["items"].as_array().unwrap().len(), 2);
        one.1.get("/links").await.expect(404);
        one.1.with_key("wrong").post("/ids", json!({})).await.expect(401);
        let said = refusal(&mut ids_only(&place, &["--region-bits", "0"]));
        assert!(said.contains(&format!("{place} has recorded")), "{said}");
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    #[ignore = "needs etcd: run `cargo xtask test`"]
    async fn without_etcd_minting_lasts_to_the_end_of_the_reservation_and_resumes_with_it() {
        let place = etcd_place();
        let host = place.split('/').nth(2).unwrap();
        let relay = Relay::to(host).unwrap();
        let (_process, api) = start(&place.replace(host, &relay.hosts()), &["--worker-lease", "2s"]);
        let mut last = await_id(&api).await;
        relay.cut();
        let refusal = eventually("the reservation to end", async || {
            let answer = api.post("/ids", json!({})).await;
            if answer.status != 200 {
                return Ok(answer);
            }
            last = firn_core::snowflake::Layout::DEFAULT.decode(crate::ids::ids_in(&answer)[0]);
            Err("still minting")
        });
        refusal.await.expect_problem(503, "its store is not answering");
        let etcd = firn_store::workers::Etcd::new(&place.parse().unwrap()).unwrap();
        let rows = firn_store::workers::WorkerStore::all(&etcd).await.unwrap();
        assert!(last.timestamp < rows[0].reserved_until);
        relay.restore();
        assert_eq!(await_id(&api).await.worker, last.worker);
    }

    #[tokio::test]
    #[ignore = "needs etcd: run `cargo xtask test`"]
    async fn a_region_cannot_move_to_etcd_while_the_store_has_time_reserved_in_it() {
        let (mut app, place) =
            (TestApp::on(Backend::Sqlite).flags(&["--worker-lease", "1h"]).start().await, etcd_place());
        app.process.kill();
        let said = refusal(&mut serve(&app.store, &["--worker-id", &place]));
        assert!(said.contains("region 0 has a worker reserved in the store"), "{said}");

        let elsewhere = TestApp::on(Backend::Sqlite).flags(&["--worker-id", &place, "--region", "1"]);
        let (_process, api) = elsewhere.launch(&app.store, "admin");
        let code = api.shorten(json!({ "url": "https://example.com/" })).await;
        assert_eq!(api.get(&format!("/ids/{code}")).await.json["region"], 1);
    }
}
