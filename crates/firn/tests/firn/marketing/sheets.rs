use std::collections::HashSet;

use firn_testbed::{Answer, Backend, on_both_stores};
use reqwest::Method;
use serde_json::{Value, json};

use super::Site;

on_both_stores!(each_row_gets_a_link_of_its_own_once);

async fn send(site: &Site, mut link: Value, file: &str) -> Answer {
    link["domain"] = site.host.clone().into();
    Answer::to(
        site.app.request(Method::POST, "/sheets").query(&[("link", link.to_string())]).body(file.to_owned()),
    )
    .await
}

fn counts(answer: &Answer) -> [usize; 4] {
    ["created", "existing", "kept", "problems"]
        .map(|name| answer.header(&format!("firn-{name}")).parse().unwrap())
}

async fn each_row_gets_a_link_of_its_own_once(backend: Backend) {
    let (site, rows) = (Site::start(backend, &[]).await, if backend == Backend::Sqlite { 1200 } else { 40 });
    // Every row has a twin.
    let lines: Vec<_> = (0..rows)
        .map(|n| format!("\"Zoë; {0}\";+44 7700 900{0:03};https://example.com/offer", n / 2))
        .collect();
    let file = format!("name;phone;offer\r\n{}\r\n", lines.join("\r\n"));
    let link = || json!({ "tags": ["sms"], "utm_medium": "sms" });
    let (first, second) = tokio::join!(send(&site, link(), &file), send(&site, link(), &file));
    assert_eq!(first.expect(200).text, second.text);

    let (input, output) = (site.file("in.csv", &file), site.file("out.csv", ""));
    let said =
        site.run(&["shorten", "--file", &input, "--output", &output, "--tag", "sms", "--utm-medium", "sms"]);
    assert!(said.starts_with("Rows: 0 with a new link") && said.contains("from an earlier run"), "{said}");
    let written = std::fs::read_to_string(output).unwrap();
    assert_eq!(written, second.text);
    let (kept, urls): (Vec<_>, Vec<_>) = written.lines().map(|line| line.rsplit_once(';').unwrap()).unzip();
    assert_eq!((kept, urls[0]), (Vec::from_iter(file.lines()), "short_url"));
    let codes: Vec<_> = urls[1..].iter().map(|url| url.rsplit_once('/').unwrap().1).collect();
    assert_eq!(codes.iter().collect::<HashSet<_>>().len(), rows);
    assert!(codes.windows(2).all(|pair| pair[0].len() == 7 && pair[0][..5] != pair[1][..5]), "{codes:?}");
    assert_eq!(site.visit(codes[rows - 1]).await.location(), "https://example.com/offer?utm_medium=sms");
    assert_eq!(site.get("/export?format=jsonl").await.text.lines().count(), rows);

    let reordered =
        format!("name;phone;offer\n{}\nNew;1;https://example.com/offer\n{}\n", lines[2], lines[0]);
    assert_eq!(counts(&send(&site, link(), &reordered).await), [1, 2, 0, 0]);
    assert_eq!(counts(&send(&site, json!({ "tags": ["reminder"] }), &reordered).await), [3, 0, 0, 0]);
    site.app.delete(&site.on(&format!("/links/{}", codes[0]))).await.expect(204);
    assert!(send(&site, link(), &reordered).await.text.contains("was deleted; restore it"));
    site.app.delete(&site.on(&format!("/links/{}?purge=true", codes[0]))).await.expect(204);
    assert_eq!(counts(&send(&site, link(), &reordered).await), [1, 2, 0, 0]);
}

#[tokio::test]
async fn a_bad_row_is_named_in_the_sheet_and_can_be_mended_there() {
    let site = Site::start(Backend::Sqlite, &[]).await;
    let file = site.file("in.csv", "name,url\nAda,example.com/a\nBo,javascript:alert(1)\nCy,\n");
    let arguments = ["shorten", "--file", &file, "--output", &file, "--domain", &site.host];
    assert!(site.app.run_failing(&arguments).contains("2 of the rows got no link"));
    let written = std::fs::read_to_string(&file).unwrap();
    assert!(
        written.starts_with("name,url,short_url,short_url_problem\r\n")
            && written.contains("Cy,,,the row has no destination"),
        "{written}"
    );

    let mended = send(
        &site,
        json!({}),
        &written.replace("javascript:alert(1)", "example.com/b").replace("Cy,,", "Cy,example.com/c,"),
    )
    .await;
    assert_eq!(counts(&mended), [2, 0, 1, 0]);
    assert_eq!(mended.text.lines().nth(1), written.lines().nth(1));
    assert!(mended.text.lines().skip(1).all(|line| line.ends_with(',')), "{}", mended.text);

    let with_a_like_row = send(&site, json!({}), &format!("{}Ada,example.com/a,,\n", mended.text)).await;
    assert_eq!(counts(&with_a_like_row), [1, 0, 3, 0]);

    let numbers = "+447700900001\n+447700900002\n";
    send(&site, json!({}), numbers).await.expect_problem(422, "one URL for all rows");
    assert_eq!(
        counts(&send(&site, json!({ "url": "example.com", "max_clicks": 1 }), numbers).await),
        [2, 0, 0, 0]
    );
    send(&site, json!({ "url": "example.com", "max_clicks": 0 }), numbers)
        .await
        .expect_problem(422, "max_clicks");
    send(&site, json!({ "password": "x" }), numbers).await.expect_problem(422, "single link");
    send(&site, json!({}), &"https://example.com/\n".repeat(50_001))
        .await
        .expect_problem(400, "at most 50000 rows");
}
