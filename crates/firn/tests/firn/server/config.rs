//! `--config`.

use std::fs;
use std::path::Path;
use std::process::Command;

use firn_testbed::{Api, Process, program};
use serde_json::json;

fn firn(folder: &Path, arguments: &[&str], toml: &str) -> Command {
    fs::write(folder.join("firn.toml"), toml).unwrap();
    let mut firn = program("firn");
    firn.args(arguments).current_dir(folder);
    firn
}

#[tokio::test]
async fn a_file_as_notepad_saves_it_is_read_below_flags_and_variables_and_serves_a_backup_too() {
    let (folder, key) = (tempfile::tempdir().unwrap(), firn_testbed::random_key());
    let toml = format!(
        "\u{feff}# Ours\r\nlisten = \"192.0.2.1:1\"\r\npublic_url = \"https://file.example\"\r\ndata-dir = \"kept\"\r\n\
         admin-key = \"{key}\"\r\nworkers = 1\r\nallow-schemes = [\"tel\", \"mailto\"]\r\nno-passwords = false\r\n\
         trusted-proxies = [\"10.0.0.0/8\", \"127.0.0.1\"]\r\ncode-strategy = \"random\"\r\n"
    );
    let mut serve = firn(folder.path(), &["serve", "--listen", "127.0.0.1:0"], &toml);
    serve.envs([
        ("FIRN_CONFIG", "firn.toml"),
        ("FIRN_PUBLIC_URL", "https://variable.example"),
        ("FIRN_DATA_DIR", ""),
    ]);
    let mut server = Process::spawn(&mut serve).unwrap();
    let api = Api::new(&server.await_ready().unwrap(), &key);
    let made = api.post("/links", json!({ "url": "mailto:a@example.com", "code": "mail" })).await.expect(201);
    assert_eq!(made.text_at("/short_url"), "https://variable.example/mail");
    assert!(folder.path().join("kept/firn.db").exists());

    let output = firn(folder.path(), &["backup", "saved", "--config", "firn.toml"], &toml).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).starts_with("Saved 1 link"), "{output:?}");
}

#[test]
fn a_wrong_file_is_refused_with_each_cause_and_none_of_its_values() {
    let folder = tempfile::tempdir().unwrap();
    for (toml, causes) in [
        ("\nadmin-key = hunter2", &["firn.toml: line 2"][..]),
        (
            "lisen = \"hunter2\"\nworkers = \"hunter2\"\nno-passwords = \"hunter2\"",
            &["\"lisen\" is no setting", "--workers", "no-passwords: expected true or false"],
        ),
        ("[store]\nurl = \"hunter2\"", &["store: expected a value"]),
        ("https = \"192.0.2.1\"", &["for a name, not for an address"]),
        ("https = \"go.example.com/hunter2\"", &["--https (FIRN_HTTPS): expected a host name"]),
        ("https = \"go.example.com\"\npublic-url = \"http://go.example.com\"", &["must begin with https://"]),
        ("tls-cert = \"hunter2\"", &["give both, or neither"]),
    ] {
        let output = firn(folder.path(), &["serve", "--config", "firn.toml"], toml).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{toml}: {said}");
        assert!(
            causes.iter().all(|cause| said.contains(cause)) && !said.contains("hunter2"),
            "{toml}: {said}"
        );
    }
    let output = firn(folder.path(), &["serve", "--config", "missing.toml"], "").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("missing.toml: cannot read it"), "{output:?}");
}
