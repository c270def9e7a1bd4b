//! Addresses become places, and are stored nowhere.

use std::io::Write;
use std::net::Ipv4Addr;
use std::path::Path;

use firn_testbed::{Backend, Signal, TestApp, eventually, on_both_stores};
use futures_util::TryStreamExt;
use serde_json::json;

use super::{breakdown, link, visit};
use crate::cluster::upstream::Upstream;

on_both_stores!(visitors_are_located_and_their_addresses_are_kept_nowhere);

/// A database in MaxMind's format that knows one /24 network.
fn database(network: Ipv4Addr, country: &str, city: &str) -> Vec<u8> {
    const NODES: u32 = 24;
    let text = |text: &str| [&[0x40 | text.len() as u8], text.as_bytes()].concat();
    let map = |fields: &[(&str, Vec<u8>)]| {
        let pairs = fields.iter().flat_map(|(name, value)| [text(name), value.clone()].concat());
        [0xe0 | fields.len() as u8].into_iter().chain(pairs).collect::<Vec<_>>()
    };
    let small = |number: u8| vec![0xa1, number];
    let mut file = Vec::new();
    for depth in 0..NODES {
        // The count of nodes means no data, and 16 beyond it is the first record.
        let mut branches = [NODES; 2];
        branches[(network.to_bits() >> (31 - depth) & 1) as usize] =
            if depth + 1 < NODES { depth + 1 } else { NODES + 16 };
        branches.iter().for_each(|branch| file.extend(&branch.to_be_bytes()[1..]));
    }
    file.extend([0; 16]);
    file.extend(map(&[
        ("country", map(&[("iso_code", text(country))])),
        ("city", map(&[("names", map(&[("en", text(city))]))])),
    ]));
    file.extend(b"\xab\xcd\xefMaxMind.com");
    file.extend(map(&[
        ("binary_format_major_version", small(2)),
        ("binary_format_minor_version", small(0)),
        ("build_epoch", vec![1, 2, 1]),
        ("database_type", text("Test")),
        ("description", map(&[])),
        ("ip_version", small(4)),
        ("languages", vec![0, 4]),
        ("node_count", vec![0xc1, NODES as u8]),
        ("record_size", small(24)),
    ]));
    file
}

fn all_bytes(folder: &Path) -> Vec<u8> {
    let read = |path: &Path| if path.is_dir() { all_bytes(path) } else { std::fs::read(path).unwrap() };
    std::fs::read_dir(folder).unwrap().flat_map(|entry| read(&entry.unwrap().path())).collect()
}

async fn visitors_are_located_and_their_addresses_are_kept_nowhere(backend: Backend) {
    let (file, address) = (tempfile::NamedTempFile::new().unwrap(), Ipv4Addr::new(203, 0, 113, 9));
    std::fs::write(&file, database(address, "SE", "Linköping")).unwrap();
    let flags = ["--trusted-proxies", "127.0.0.1", "--geoip", file.path().to_str().unwrap()];
    let mut app =
        TestApp::on(backend).private().flags(&flags).variable("FIRN_LOG_LEVEL", "debug").start().await;
    let code = link(&app, json!({})).await.text_at("/code");
    for forwarded in ["203.0.113.9", "not an address", "203.0.113.10", "2001:db8::1"] {
        let referrer = format!("http://{forwarded}/");
        visit(&app, &code, &[("x-forwarded-for", forwarded), ("referer", &referrer)]).await.expect(302);
    }
    let stats = app.await_clicks(&format!("code={code}"), 4).await;
    assert_eq!(
        [breakdown(&stats, "country"), breakdown(&stats, "city")],
        ["SE=2, unknown=2", "Linköping=2, unknown=2"]
    );
    assert_eq!((&stats["visitors"], breakdown(&stats, "referrer")), (&json!(4), "unknown=4".into()));

    std::fs::write(&file, "half a download").unwrap();
    app.process.await_line("keeping the last database").unwrap();
    visit(&app, &code, &[("x-forwarded-for", "203.0.113.9")]).await;
    app.await_clicks(&format!("code={code}&city=Linköping"), 3).await;
    std::fs::write(&file, database(address, "NO", "Bergen")).unwrap();
    eventually("the new database", async || {
        visit(&app, &code, &[("x-forwarded-for", "203.0.113.9")]).await;
        let cities = breakdown(&app.get("/stats").await.json, "city");
        if cities.contains("Bergen") { Ok(()) } else { Err(cities) }
    })
    .await;

    app.process.signal(Signal::TERM);
    assert!(app.process.await_exit().unwrap().success());
    // A backup is every blob that the store holds.
    let stored: Vec<u8> = app.store.open().await.clicks.backup().try_concat().await.unwrap();
    let holds = |bytes: &[u8], wanted: &[u8]| bytes.windows(wanted.len()).any(|window| window == wanted);
    assert!(holds(&stored, b"Bergen"), "text that is stored can be found this way");
    for kept in [stored, all_bytes(app.store.folder()), app.process.output().into_bytes()] {
        for trace in [&address.octets()[..], b"203.0.113.", b"2001:db8", b"AppleWebKit"] {
            assert!(!holds(&kept, trace), "{trace:?} is kept");
        }
    }
}

#[tokio::test]
async fn rules_and_statistics_agree_when_the_header_names_no_country() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, database(Ipv4Addr::new(203, 0, 113, 0), "GB", "Leeds")).unwrap();
    let flags = [
        "--trusted-proxies",
        "127.0.0.1",
        "--country-header",
        "Country",
        "--geoip",
        file.path().to_str().unwrap(),
    ];
    let app = TestApp::on(Backend::Sqlite).flags(&flags).start().await;
    let rules = json!([{ "url": "https://example.com/gb", "when": { "country": ["GB"] } }]);
    let code = link(&app, json!({ "rules": rules })).await.text_at("/code");
    for (header, page) in [("XX", "gb"), ("T1", "gb"), ("FR", "")] {
        let answer = visit(&app, &code, &[("x-forwarded-for", "203.0.113.9"), ("country", header)]).await;
        assert_eq!(answer.location(), format!("https://example.com/{page}"));
    }
    assert_eq!(breakdown(&app.await_clicks("", 3).await, "country"), "GB=2, FR=1");
}

#[test]
fn a_file_that_is_no_database_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let mut serve = firn_testbed::program("firn");
    let output = serve
        .args(["serve", "--listen", "127.0.0.1:0", "--geoip", "Cargo.toml", "--data-dir"])
        .arg(folder.path())
        .output()
        .unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && complaint.contains("--geoip: cannot read Cargo.toml"), "{complaint}");
}

#[tokio::test(flavor = "multi_thread")]
async fn one_flag_fetches_last_months_database_until_this_months_is_out_and_reports_credit_it() {
    let (source, address) = (Upstream::start(), Ipv4Addr::new(203, 0, 113, 9));
    let this_month = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date().first_of_month();
    let [new, old] = [this_month, this_month.yesterday().unwrap()]
        .map(|day| day.strftime("dbip-country-lite-%Y-%m.mmdb").to_string());
    let answer = |name: &str, status: u16, file: &[u8]| {
        let (head, mut connection) = source.next();
        assert!(head.starts_with(&format!("GET /free/{name}.gz ")), "{head}");
        write!(connection.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n").unwrap();
        let mut packed = flate2::write::GzEncoder::new(connection.into_inner(), Default::default());
        // The client may hang up on a refusal.
        let _ = packed.write_all(file).and_then(|()| packed.try_finish());
    };
    let located = async |app: &TestApp| {
        let code = link(app, json!({})).await.text_at("/code");
        visit(app, &code, &[("x-forwarded-for", "203.0.113.9")]).await.expect(302);
        app.await_clicks(&format!("code={code}"), 1).await
    };
    let url = format!("http://127.0.0.1:{}/free/", source.port);
    let off = TestApp::on(Backend::Sqlite).flags(&["--trusted-proxies", "127.0.0.1", "--geoip-source", &url]);
    assert!(located(&off.clone().start().await).await.get("places_credit").is_none());
    assert!(source.requests.try_recv().is_err(), "it called out unasked");

    let mut app = off.flags(&["--fetch-geoip"]).start().await;
    answer(&new, 404, b"");
    answer(&old, 200, &database(address, "SE", ""));
    app.process.await_line("fetched the database").unwrap();
    let stats = located(&app).await;
    assert_eq!(
        (breakdown(&stats, "country").as_str(), &stats["places_credit"]["url"]),
        ("SE=1", &json!("https://db-ip.com"))
    );
    assert!(app.run(&["stats"]).contains("IP Geolocation by DB-IP"));

    app.restart();
    answer(&new, 200, b"a sign-in page");
    app.process.await_line("not in MaxMind's format").unwrap();
    assert_eq!(breakdown(&located(&app).await, "country"), "SE=1");

    app.restart();
    answer(&new, 200, &database(address, "NO", ""));
    app.process.await_line("fetched the database").unwrap();
    assert_eq!(breakdown(&located(&app).await, "country"), "NO=1");
    let kept =
        std::fs::read_dir(app.store.folder().join("places")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(kept.collect::<Vec<_>>(), [new.as_str()]);
}
