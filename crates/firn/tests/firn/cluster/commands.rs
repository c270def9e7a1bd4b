//! `firn secrets`, `firn health`, and the commands' refusals.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use firn_testbed::servers::{free_port, tools};
use firn_testbed::{Backend, Process, TestApp, program};

use super::complaint;

#[test]
fn secrets_are_made_once_and_agree_with_each_other() {
    let (one, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let secrets = |folder: &std::path::Path, flags: &[&str]| {
        tools::run(program("firn").arg("secrets").args(flags).env("FIRN_SECRETS_DIR", folder)).unwrap()
    };
    let read = |name| fs::read_to_string(one.path().join(name)).unwrap();
    assert!(secrets(one.path(), &[]).starts_with("Made admin.key, broker.url, rabbitmq.conf"));
    let (key, broker) = (read("admin.key"), read("broker.url"));
    assert_eq!(fs::metadata(one.path().join("admin.key")).unwrap().permissions().mode() & 0o777, 0o600);

    fs::remove_file(one.path().join("rabbitmq.conf")).unwrap();
    assert!(secrets(one.path(), &[]).starts_with("Made rabbitmq.conf"));
    assert_eq!(
        (secrets(one.path(), &["--show-admin-key"]), read("broker.url")),
        (key.clone(), broker.clone())
    );
    let password = url::Url::parse(broker.trim()).unwrap().password().unwrap().to_owned();
    assert_eq!(read("rabbitmq.conf"), format!("default_user = firn\ndefault_pass = {password}\n"));

    secrets(other.path(), &[]);
    assert_ne!(secrets(other.path(), &["--show-admin-key"]), key);
}

#[tokio::test]
async fn the_health_check_passes_only_for_a_ready_server() {
    let health = |address: &str| {
        let mut command = program("firn");
        command.arg("health").env("FIRN_LISTEN", address);
        command
    };
    let app = TestApp::start(Backend::Sqlite).await;
    assert_eq!(tools::run(&mut health(&app.base.replace("http://127.0.0.1", "0.0.0.0"))).unwrap(), "ready\n");

    let (address, nowhere) =
        (format!("127.0.0.1:{}", free_port()), format!("scylla://127.0.0.1:{}/firn", free_port()));
    assert!(complaint(&mut health(&address)).contains("does not answer"));
    let mut waiting =
        Process::spawn(program("firn").args(["serve", "--listen", &address, "--store", &nowhere])).unwrap();
    waiting.await_line("waiting for the store").unwrap();
    assert!(complaint(&mut health(&address)).contains("waiting for the store"));
}

#[test]
fn a_server_that_does_not_answer_is_named_without_its_password() {
    let place = format!("127.0.0.1:{}", free_port());
    let migrate = ["migrate", "--store", &format!("scylla://firn:hunter2@{place}/firn")];
    let dead_letters = ["dead-letters", "--broker", &format!("amqp://firn:hunter2@{place}")];
    for arguments in [migrate, dead_letters] {
        let said = complaint(program("firn").args(arguments));
        assert!(said.contains(&place) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_bad_store_address_is_refused_without_its_password() {
    let addresses = [
        ("postgres://firn:hunter2@db/firn", "expected scylla://"),
        ("scylla://firn:hunter2@db", "expected scylla://"),
        ("scylla://firn:hunter2@db/9lives", "a keyspace is a letter"),
        ("scylla://firn:hunter2@db/firn?ssl=true", "there are tls, ca and datacenter"),
    ];
    for (address, cause) in addresses {
        let said = complaint(program("firn").args(["migrate", "--store", address]));
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn migrating_sqlite_makes_its_files() {
    let folder = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        assert!(
            tools::run(program("firn").arg("migrate").arg("--data-dir").arg(folder.path()))
                .unwrap()
                .contains("up to date")
        );
    }
    assert!(fs::read_dir(&folder).unwrap().count() > 1);
}
