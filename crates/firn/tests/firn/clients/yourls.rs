use firn_testbed::{Answer, Backend, on_both_stores};
use reqwest::Method;
use serde_json::json;

use super::{key, with_both_apis, yourls};

on_both_stores!(links_are_made_ranked_and_counted_on_the_hosts_domain_and_in_the_keys_workspace);

async fn links_are_made_ranked_and_counted_on_the_hosts_domain_and_in_the_keys_workspace(backend: Backend) {
    let app = with_both_apis(backend).start().await;
    let made =
        yourls(&app, "action=shorturl&url=https://example.com/a&keyword=a-b&title=First").await.expect(200);
    let short_url = format!("{}/a-b", app.base);
    assert_eq!(
        [&made.json["status"], &made.json["statusCode"], &made.json["shorturl"]],
        ["success", "200", &short_url]
    );
    let again = yourls(&app, "action=shorturl&url=https://example.com/a&keyword=").await.expect(200);
    assert_eq!((&again.json["status"], &again.json["url"]), (&made.json["status"], &made.json["url"]));
    yourls(&app, "action=shorturl&url=https://example.com/a&keyword=second").await.expect(200);
    let old = app
        .request(Method::POST, "/import")
        .body("code,url,clicks,created_at\nold,https://example.com/old,7,2020-05-01T12:00:00Z\n");
    Answer::to(old).await.expect(200);
    app.visit("second").await.expect(302);
    app.await_clicks("", 1).await;

    let row = yourls(&app, &format!("action=url-stats&shorturl={}/old", app.base)).await.json["link"].take();
    let old = "https://example.com/old";
    assert_eq!(
        row,
        json!({ "shorturl": format!("{}/old", app.base), "url": old, "title": old, "timestamp": "2020-05-01 12:00:00", "ip": "", "clicks": 7 })
    );
    for (query, expected) in [
        ("limit=3", "old second a-b"),
        ("filter=bottom&limit=2", "a-b second"),
        ("filter=last&start=1&limit=9", "a-b old"),
        ("", ""),
    ] {
        let answer = yourls(&app, &format!("action=stats&{query}")).await.expect(200).json;
        let rows = answer["links"].as_object().into_iter().flatten();
        let codes: Vec<_> =
            rows.map(|(_, row)| row["shorturl"].as_str().unwrap().rsplit('/').next().unwrap()).collect();
        assert_eq!(
            (codes.join(" ").as_str(), &answer["stats"]),
            (expected, &json!({ "total_links": 3, "total_clicks": 8 })),
            "{query}"
        );
    }

    app.post("/domains", json!({ "name": "sho.example" })).await.expect(201);
    let on_domain = |action: &str| {
        let path = format!(
            "yourls-api.php?signature={}&format=simple&url=example.com/b&keyword=a-b&shorturl=a-b&action={action}",
            app.key
        );
        Answer::to(app.public(Method::GET, &path).header("host", "sho.example"))
    };
    assert_eq!(
        [on_domain("shorturl").await.text, on_domain("expand").await.text],
        ["https://sho.example/a-b", "https://example.com/b"]
    );

    app.post("/workspaces", json!({ "name": "sales" })).await.expect(201);
    let sales = key(&app.within("sales"), json!({})).await;
    assert_eq!(
        yourls(&sales, "action=db-stats").await.json["db-stats"],
        json!({ "total_links": 0, "total_clicks": 0 })
    );
    for named in ["a-b", "https://sho.example/a-b"] {
        yourls(&sales, &format!("action=expand&shorturl={named}")).await.expect(404);
    }
    assert_ne!(
        yourls(&sales, "action=shorturl&url=https://example.com/a").await.text_at("/shorturl"),
        short_url
    );
}

#[tokio::test]
async fn each_refusal_has_the_form_that_clients_look_for() {
    let app = with_both_apis(Backend::Sqlite).variable("FIRN_LOG_LEVEL", "debug").start().await;
    app.shorten(json!({ "url": "https://example.com/", "code": "taken" })).await;
    let (own, reader) = (format!("url={}/taken", app.base), key(&app, json!({ "scopes": ["read"] })).await);
    for (query, code, words) in [
        ("url=example.com/2&keyword=taken", "error:keyword", "already taken"),
        ("url=example.com/2&keyword=a%20b", "error:keyword", "cannot hold"),
        ("url=example.com/2&keyword=api", "error:keyword", "own paths"),
        ("url=", "error:nourl", "required"),
        ("url=javascript:alert(1)", "error:nourl", "javascript"),
        (&own, "error:noloop", "short link already"),
    ] {
        let answer = yourls(&app, &format!("action=shorturl&{query}")).await.expect(400);
        assert_eq!(
            [&answer.json["status"], &answer.json["code"], &answer.json["errorCode"]],
            ["fail", code, "400"],
            "{query}"
        );
        assert!(answer.text_at("/message").contains(words), "{}", answer.text);
        assert_eq!(
            yourls(&app, &format!("action=shorturl&format=simple&{query}")).await.expect(400).text,
            ""
        );
    }
    let missing = yourls(&app, "action=expand&shorturl=nothing").await.expect(404).json;
    assert_eq!([&missing["message"], &missing["keyword"]], ["Error: short URL not found", "nothing"]);
    yourls(&app, "action=delete").await.expect(400);
    assert_eq!(yourls(&app, "signature=wrong").await.expect(403).json["errorCode"], "403");
    assert!(
        yourls(&reader, "action=shorturl&url=example.com").await.expect(403).text.contains("`write` scope")
    );
    let path = format!("yourls-api.php?signature={}&action=shorturl&url=example.com/head", app.key);
    Answer::to(app.public(Method::HEAD, &path)).await.expect(405);
    assert_eq!(yourls(&reader, "action=db-stats").await.json["db-stats"]["total_links"], 1);
    assert!(app.process.output().contains("yourls-api.php") && !app.process.output().contains(&app.key));
}

#[tokio::test]
async fn a_form_or_multipart_beats_the_query_and_every_format_keeps_text_as_text() {
    let app = with_both_apis(Backend::Sqlite).start().await;
    let post = |media_type: &str, body: String| {
        let request = app.public(Method::POST, "yourls-api.php?action=shorturl&format=JSON&keyword=query");
        Answer::to(request.header("content-type", media_type).body(body))
    };
    let form =
        format!("username=any&password={}&url=example.com%2Fform&keyword=form&title=%3C%26%01%22", app.key);
    assert_eq!(post("application/x-www-form-urlencoded", form).await.text, format!("{}/form", app.base));
    let part = |(name, value)| {
        format!("--cut\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    let parts = [("signature", app.key.as_str()), ("url", "https://example.com/ü"), ("keyword", "parts")]
        .map(part)
        .concat();
    assert_eq!(
        post("multipart/form-data; boundary=cut", parts + "--cut--\r\n").await.text,
        format!("{}/parts", app.base)
    );
    post("multipart/form-data; boundary=cut", "--cut\r\nbroken".into()).await.expect(400);
    post("text/plain", "a".repeat(70_000)).await.expect(413);

    let xml = yourls(&app, "action=expand&shorturl=form&format=").await.expect(200);
    assert!(xml.header("content-type").starts_with("application/xml"));
    assert!(
        xml.text.contains("<root><keyword>form</keyword>")
            && xml.text.contains("<title>&lt;&amp;\u{fffd}&quot;</title>"),
        "{}",
        xml.text
    );
    assert_eq!(
        yourls(&app, "action=version&format=jsonp&callback=a.b").await.text,
        r#"a.b({"version":"1.10.4"})"#
    );
    assert!(
        !yourls(&app, "action=version&format=jsonp&callback=alert(1)//")
            .await
            .expect(400)
            .text
            .contains("alert")
    );
}
