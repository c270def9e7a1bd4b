//! Runs the Playwright tests of `crates/dashboard/browser` on the programs of this build.

use std::process::Command;

use firn_testbed::cluster::Plan;
use firn_testbed::servers::TestBroker;
use firn_testbed::{Backend, TestStore, program, workspace_root};

#[test]
#[ignore = "needs Chromium, and `npm ci` in crates/dashboard: run `cargo xtask test`"]
fn the_app_works_on_firn_serve_and_the_demo() {
    playwright("serve", |command| command.env("FIRN_TEST_PROGRAM", program("firn").get_program()));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium, a CQL server, RabbitMQ and nginx: run `cargo xtask test`"]
async fn the_app_works_the_same_in_cluster() {
    let (store, broker) = (TestStore::shared(Backend::Cql).await, TestBroker::shared());
    let cluster = Plan::new(store.url().unwrap(), broker.url()).replicas(1, 1, 1).start().unwrap();
    playwright("cluster", |command| {
        command.arg("journey").env("FIRN_TEST_URL", &cluster.base).env("FIRN_TEST_KEY", &cluster.key)
    });
}

/// A run empties its folder of results, so each has its own `name`.
pub fn playwright(name: &str, set_up: impl FnOnce(&mut Command) -> &mut Command) {
    let mut command = Command::new("node");
    command
        .args(["node_modules/@playwright/test/cli.js", "test", &format!("--output=test-results/{name}")])
        .current_dir(workspace_root().join("crates/dashboard"));
    let output = set_up(&mut command).output().expect("node is on PATH");
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{report}");
    println!("{report}");
}
