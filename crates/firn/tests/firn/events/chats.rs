use firn_testbed::Backend;
use firn_testbed::servers::Receiver;
use futures_util::future::join_all;
use serde_json::json;

use super::{calling_loopback, events, subscribe};

#[tokio::test]
async fn slack_and_discord_get_messages_in_which_text_stays_text() {
    let (app, slack, discord) =
        (calling_loopback(Backend::Sqlite).start().await, Receiver::start(), Receiver::start());
    let path =
        subscribe(&app, &slack, json!({ "events": ["link.created", "clicks.recorded"], "format": "slack" }))
            .await;
    subscribe(&app, &discord, json!({ "events": ["link.created"], "format": "discord" })).await;
    assert_eq!(app.get(&path).await.json["url"], "127.0.0.1/…");

    let title = "<!channel> & @everyone **[pay](https://a.example)**\n# Leads to";
    app.shorten(json!({ "url": "https://example.com/a_b", "code": "my-sale", "title": title })).await;
    let head = format!("New link: {}/my-sale", app.base);
    let text = format!(
        "{head}\n&lt;!channel&gt; &amp; @everyone **[pay](https://a.example)** # Leads to\nLeads to https://example.com/a_b"
    );
    assert_eq!(
        events(&slack, 1).await,
        [json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false })]
    );
    let escaped = r"\<!channel\> & \@everyone \*\*\[pay\](https://a.example)\*\* \# Leads to";
    let content = format!("{head}\n{escaped}\nLeads to https://example.com/a_b");
    assert_eq!(
        events(&discord, 1).await,
        [json!({ "content": content, "allowed_mentions": { "parse": [] }, "flags": 4 })]
    );

    let long = json!({ "url": format!("https://example.com/{}", "*".repeat(5000)), "code": "_".repeat(60), "title": "*".repeat(1000) });
    app.shorten(long).await;
    assert!(events(&discord, 2).await[1]["content"].as_str().unwrap().chars().count() <= 2000);

    // Off, so that the clicks are summed up in one message.
    events(&slack, 2).await;
    app.patch(&path, json!({ "disabled": true })).await.expect(200);
    join_all((0..300).map(|_| app.visit("my-sale"))).await;
    app.await_clicks("", 300).await;
    app.patch(&path, json!({ "disabled": false })).await.expect(200);
    assert_eq!(
        events(&slack, 3).await[2]["text"],
        format!("300 clicks on 1 link\n300 × {}/my-sale", app.base)
    );
}
