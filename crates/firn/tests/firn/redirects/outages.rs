mod on_cql {
    use firn_testbed::servers::Relay;
    use firn_testbed::{Backend, TestApp, TestStore, eventually};
    use serde_json::json;

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    #[ignore = "needs a CQL server: run `cargo xtask test`"]
    async fn cached_links_outlast_the_store_and_their_clicks_are_counted_afterwards() {
        let store = TestStore::shared(Backend::Cql).await;
        let (url, hosts) = (store.url().unwrap(), std::env::var("FIRN_TEST_CQL").unwrap());
        let relay = Relay::to(&hosts).unwrap();
        let app = TestApp::on(Backend::Cql)
            .flags(&["--store", &url.replace(&hosts, &relay.hosts())])
            .start_on(store);
        let link = async |limit: Option<u64>| {
            app.shorten(json!({ "url": "example.com", "max_clicks": limit })).await
        };
        let (cached, limited, cold) = (link(None).await, link(Some(100)).await, link(None).await);
        for code in [&cached, &limited] {
            app.visit(code).await.expect(302);
        }

        relay.cut();
        for _ in 0..5 {
            app.visit(&cached).await.expect(302);
        }
        for code in [&limited, &cold, "never-made"] {
            assert_eq!(app.visit(code).await.expect(503).header("retry-after"), "1");
        }

        relay.restore();
        eventually("the store", async || (app.visit(&cold).await.status == 302).then_some(()).ok_or(()))
            .await;
        app.await_clicks(&format!("code={cached}"), 6).await;
    }
}
