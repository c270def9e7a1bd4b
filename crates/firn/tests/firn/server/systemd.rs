//! What systemd is told, and the shipped units.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use firn_testbed::servers::{free_port, loopback, tools};
use firn_testbed::{Api, Process, Signal, program, workspace_root};

#[tokio::test]
async fn systemd_hears_when_the_server_answers_and_when_it_stops() {
    let (folder, address) = (tempfile::tempdir().unwrap(), loopback(free_port()));
    let systemd = UnixDatagram::bind(folder.path().join("notify")).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let hear = || {
        let mut message = [0; 100];
        let length = systemd.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).trim().to_owned()
    };
    let mut serve = super::serve(folder.path());
    serve.env("FIRN_LISTEN", address.to_string()).env("NOTIFY_SOCKET", folder.path().join("notify"));
    let mut server = Process::spawn(&mut serve).unwrap();
    assert_eq!(hear(), "READY=1");
    Api::new(&format!("http://{address}"), "").visit("readyz").await.expect(200);
    server.signal(Signal::TERM);
    assert_eq!(hear(), "STOPPING=1");
}

#[test]
#[ignore = "needs systemd-analyze: run `cargo xtask test`"]
fn with_systemd_the_units_are_understood_and_rated_as_confined() {
    let (folder, firn) = (tempfile::tempdir().unwrap(), program("firn"));
    let units = ["firn.service", "firn-backup.service", "firn-backup.timer"].map(|name| {
        let (text, path) = (
            fs::read_to_string(workspace_root().join("deploy/systemd").join(name)),
            folder.path().join(name),
        );
        fs::write(&path, text.unwrap().replace("/usr/local/bin/firn", firn.get_program().to_str().unwrap()))
            .unwrap();
        path
    });
    let analyze = || tools::command("systemd-analyze").unwrap();
    // A misspelt setting is only a warning.
    let verified = analyze().arg("verify").args(&units).output().unwrap();
    let said = String::from_utf8_lossy(&verified.stderr);
    assert!(verified.status.success() && !said.contains("firn"), "{said}");
    tools::run(analyze().args(["security", "--offline=true", "--threshold=20"]).args(&units[..2])).unwrap();
}
