//! A real `firn serve` on a port of its own.

use std::ops::Deref;
use std::process::Command;

use crate::{Api, Backend, Process, TestStore, program};

/// It derefs to an [`Api`] with the admin key.
pub struct TestApp {
    api: Api,
    // Before the store, so that it is gone when its folder is removed.
    pub process: Process,
    pub store: TestStore,
    settings: AppBuilder,
}

#[derive(Clone)]
pub struct AppBuilder {
    backend: Backend,
    private: bool,
    flags: Vec<String>,
    variables: Vec<(String, String)>,
}

impl TestApp {
    /// On a [shared](TestStore::shared) store.
    pub async fn start(backend: Backend) -> Self {
        Self::on(backend).start().await
    }

    pub fn on(backend: Backend) -> AppBuilder {
        AppBuilder { backend, private: false, flags: Vec::new(), variables: Vec::new() }
    }

    /// Kills the server if it still runs, and starts it again on the same data and another port.
    pub fn restart(&mut self) {
        self.process.kill();
        (self.process, self.api) = self.settings.launch(&self.store, &self.api.key);
    }

    /// The `firn` program, pointed at this server.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = program("firn");
        command.args(arguments).env("FIRN_SERVER", &self.base).env("FIRN_API_KEY", &self.key);
        command
    }

    /// Runs a command that must succeed, and answers with what it printed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "firn {arguments:?} failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must fail, and answers with its complaint.
    #[track_caller]
    pub fn run_failing(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(
            !output.status.success(),
            "firn {arguments:?} succeeded: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        String::from_utf8(output.stderr).unwrap()
    }
}

impl Deref for TestApp {
    type Target = Api;
    fn deref(&self) -> &Api {
        &self.api
    }
}

impl AppBuilder {
    /// On a [private](TestStore::private) store.
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(ToString::to_string));
        self
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub async fn start(self) -> TestApp {
        let store = if self.private {
            TestStore::private(self.backend).await
        } else {
            TestStore::shared(self.backend).await
        };
        self.start_on(store)
    }

    pub fn start_on(self, store: TestStore) -> TestApp {
        let (process, api) = self.launch(&store, &crate::random_key());
        TestApp { api, process, store, settings: self }
    }

    /// Another server on the same keyspace, or the first on a folder that the test has filled.
    pub fn launch(&self, store: &TestStore, admin_key: &str) -> (Process, Api) {
        let mut command = program("firn");
        command
            .arg("serve")
            .args(&self.flags)
            .envs([("FIRN_LISTEN", "127.0.0.1:0"), ("FIRN_WORKERS", "2"), ("FIRN_ADMIN_KEY", admin_key)])
            .env("FIRN_DATA_DIR", store.folder())
            .envs(store.url().map(|url| ("FIRN_STORE", url)))
            .envs(self.variables.iter().cloned());
        let mut process = Process::spawn(&mut command).unwrap();
        let base = process.await_ready().unwrap();
        (process, Api::new(&base, admin_key))
    }
}
