//! `firn serve` behind the proxy configuration that the manual gives, less its certificate.

use firn_testbed::cluster::Gateway;
use firn_testbed::servers::{free_port, loopback};
use firn_testbed::{Answer, Api, Backend, TestApp, workspace_root};
use reqwest::Method;
use serde_json::json;

#[tokio::test]
#[ignore = "needs nginx: run `cargo xtask test`"]
async fn the_manuals_proxy_carries_long_redirects_large_files_and_a_sub_path() {
    let manual = std::fs::read_to_string(workspace_root().join("docs/settings.md")).unwrap();
    let blocks: Vec<_> =
        manual.split("```nginx\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let [server, below_a_path] = blocks[..] else { panic!("the manual has {} nginx blocks", blocks.len()) };
    let location = &server[server.find("    location / {").unwrap()..server.rfind('}').unwrap()];
    for (path, server) in [("", server.to_owned()), ("/s", server.replace(location, below_a_path))] {
        let port = free_port();
        let public = format!("http://{}{path}", loopback(port));
        let app = TestApp::on(Backend::Sqlite)
            .flags(&["--public-url", &public, "--trusted-proxies", "127.0.0.1"])
            .start()
            .await;
        let server: Vec<_> = server.lines().filter(|line| !line.contains("ssl_certificate")).collect();
        let server = server
            .join("\n")
            .replace("443 ssl", &loopback(port).to_string())
            .replace("http://127.0.0.1:8080", &app.base);
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path /tmp/{kind};"))
            .concat();
        let _nginx = Gateway::with_config(
            port,
            &format!("pid /tmp/pid; events {{}} http {{ access_log off; {folders} {server} }}"),
        )
        .unwrap();

        let (api, url) = (Api::new(&public, &app.key), format!("https://example.com/{}", "x".repeat(8000)));
        api.shorten(json!({ "url": url, "code": "long/café", "forward_path": true })).await;
        assert_eq!(
            api.get("/links/long%2Fcaf%C3%A9").await.text_at("/short_url"),
            format!("{public}/long/caf%C3%A9")
        );
        assert_eq!(
            api.visit("long/caf%C3%A9/a%2Fb?q=%26").await.expect(302).location(),
            format!("{url}/a%2Fb?q=%26")
        );
        let file = format!("url,remark\n{}", format!("example.com,{}\n", "x".repeat(500_000)).repeat(4));
        assert_eq!(
            Answer::to(api.request(Method::POST, "/import").body(file)).await.expect(200).json["rows"],
            4
        );
        api.visit("app/").await.expect(200);
    }
}
