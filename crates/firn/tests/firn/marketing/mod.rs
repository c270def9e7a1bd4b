//! The everyday work of a marketer.

mod aliases;
mod apps;
mod brand;
mod dead_links;
mod moving;
mod results;
mod sheets;
mod transfer;
mod undo;
mod visits;

use std::io::Cursor;

use firn_testbed::{Answer, Api, BROWSER, Backend, TestApp, unique};
use reqwest::Method;
use serde_json::{Value, json};

/// With a domain of the test's own, since tests on CQL share a keyspace.
struct Site {
    app: TestApp,
    host: String,
}

impl Site {
    async fn start(backend: Backend, flags: &[&str]) -> Self {
        let (app, host) = (TestApp::on(backend).flags(flags).start().await, unique("brand") + ".example");
        app.post("/domains", json!({ "name": host })).await.expect(201);
        Self { app, host }
    }

    fn on(&self, path: &str) -> String {
        format!("{path}{}domain={}", if path.contains('?') { '&' } else { '?' }, self.host)
    }

    async fn link(&self, code: &str, mut fields: Value) -> Answer {
        fields.as_object_mut().unwrap().entry("url").or_insert("https://example.com/".into());
        (fields["code"], fields["domain"]) = (code.into(), self.host.clone().into());
        self.app.post("/links", fields).await
    }

    async fn get(&self, path: &str) -> Answer {
        self.app.get(&self.on(path)).await
    }

    async fn codes(&self, query: &str) -> Vec<String> {
        let page = self.get(&format!("/links?{query}")).await.expect(200).json;
        page["items"].as_array().unwrap().iter().map(|link| link["code"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> String {
        self.app.run(&[arguments, &["--domain", &self.host]].concat())
    }

    async fn visit(&self, path: &str) -> Answer {
        self.ask(Method::GET, path, &[]).await
    }

    /// From a browser, unless `headers` name another agent.
    async fn ask(&self, method: Method, path: &str, headers: &[(&str, &str)]) -> Answer {
        let agent = headers.iter().all(|(name, _)| *name != "user-agent").then_some(&("user-agent", BROWSER));
        let request = self.app.public(method, path).header("host", &self.host);
        Answer::to(
            headers.iter().chain(agent).fold(request, |request, (name, value)| request.header(*name, *value)),
        )
        .await
    }

    async fn await_clicks(&self, code: &str, clicks: u64) -> Value {
        self.app.await_clicks(&format!("code={code}&domain={}", self.host), clicks).await
    }

    /// Answers with its path.
    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.app.store.folder().join(name);
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().into()
    }
}

async fn upload(api: &Api, method: Method, path: &str, file: impl Into<reqwest::Body>) -> Answer {
    Answer::to(api.request(method, path).body(file)).await
}

async fn bytes(request: reqwest::RequestBuilder) -> Vec<u8> {
    request.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap().into()
}

/// A red PNG.
pub fn picture(width: u32, height: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(width, height, [200, 30, 30].into())
        .write_to(&mut file, image::ImageFormat::Png)
        .unwrap();
    file.into_inner()
}
