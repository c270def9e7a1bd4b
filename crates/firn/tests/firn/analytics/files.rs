//! The CSV of single clicks.

use std::time::Duration;

use firn_core::UnixMillis;
use firn_testbed::{Backend, TestApp, on_both_stores};
use serde_json::json;

use super::{link, record_past};

on_both_stores!(a_file_is_cut_at_its_very_times_and_says_where_the_retention_cuts_it);

async fn a_file_is_cut_at_its_very_times_and_says_where_the_retention_cuts_it(backend: Backend) {
    let app = TestApp::start(backend).await;
    let (link, day) =
        (link(&app, json!({})).await, (UnixMillis::now() - Duration::from_secs(3 * 86_400)).to_string());
    let (code, at) = (link.text_at("/code"), |clock| format!("{}T10:{clock}Z", &day[..10]));
    record_past(&app, &link, &[&at("01:00"), &at("05:00"), &at("09:00")]).await;
    let rows = |bound| app.run(&["stats", &code, "--csv", bound, &at("05:00")]).lines().count() - 1;
    assert_eq!(["--to", "--from"].map(rows), [1, 2]);

    let whole =
        app.command(&["stats", &code, "--excel", "--from", "7d", "--tz", "Asia/Kolkata"]).output().unwrap();
    let file = String::from_utf8(whole.stdout).unwrap();
    assert!(
        file.starts_with('\u{feff}')
            && file.contains(&format!("\r\n{} 15:39:00,", &day[..10]))
            && whole.stderr.is_empty(),
        "{file}"
    );
    let cut = app.command(&["stats", &code, "--csv", "--from", "200d"]).output().unwrap();
    assert!(String::from_utf8(cut.stderr).unwrap().starts_with("warning: The file begins at "));
}
