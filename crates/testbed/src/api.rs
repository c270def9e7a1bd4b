//! A client of Firn's API and short links. It never follows a redirect.

use std::time::Duration;

use reqwest::header::{HeaderMap, USER_AGENT};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

/// The `User-Agent` of a person.
pub const BROWSER: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

#[derive(Clone)]
pub struct Api {
    pub http: reqwest::Client,
    /// With no final slash.
    pub base: String,
    pub key: String,
    /// A session's cookie, which is then sent in place of the key.
    pub cookie: Option<String>,
    pub workspace: Option<String>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// `Null` if the body is not JSON.
    pub json: Value,
}

impl Api {
    pub fn new(base: &str, key: &str) -> Self {
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .tls_certs_only([])
            .timeout(Duration::from_secs(120));
        Self {
            http: http.build().unwrap(),
            base: base.into(),
            key: key.into(),
            cookie: None,
            workspace: None,
        }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.into(), cookie: None, workspace: None, ..self.clone() }
    }

    /// As the browser that got this answer to a sign-in.
    pub fn with_session(&self, signed_in: &Answer) -> Self {
        let cookies =
            signed_in.headers.get_all("set-cookie").into_iter().filter_map(|line| line.to_str().ok());
        let cookie = cookies
            .filter_map(|line| line.split(';').next())
            .find(|cookie| cookie.starts_with("firn_session="));
        Self { cookie: Some(cookie.expect("a session's cookie").into()), workspace: None, ..self.clone() }
    }

    pub fn within(&self, workspace: &str) -> Self {
        Self { workspace: Some(workspace.into()), ..self.clone() }
    }

    /// `path` is below `/api/v1`, like `/links`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/api/v1{path}", self.base));
        let request =
            self.workspace.iter().fold(request, |request, name| request.header("Firn-Workspace", name));
        match &self.cookie {
            Some(cookie) => request.header("Cookie", cookie).header("Origin", &self.base),
            None => request.bearer_auth(&self.key),
        }
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::DELETE, path)).await
    }

    /// Creates a link, and answers with its code.
    pub async fn shorten(&self, body: Value) -> String {
        self.post("/links", body).await.expect(201).text_at("/code")
    }

    /// A request with no key and no `User-Agent`. `path` has no leading slash.
    pub fn public(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/{path}", self.base))
    }

    /// As a person would.
    pub async fn visit(&self, path: &str) -> Answer {
        Answer::to(self.public(Method::GET, path).header(USER_AGENT, BROWSER)).await
    }

    /// Waits until the statistics for `query`, like `code=docs`, show exactly this many clicks, and answers with them.
    pub async fn await_clicks(&self, query: &str, clicks: u64) -> Value {
        crate::eventually(&format!("{clicks} clicks for {query}"), async || {
            let answer = self.get(&format!("/stats?{query}")).await;
            if answer.json["clicks"] == clicks { Ok(answer.json) } else { Err(answer.text) }
        })
        .await
    }
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).await.unwrap()
    }

    /// For when the server may be gone.
    pub async fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "the answer was {}", self.text);
        self
    }

    /// Checks that it is problem JSON with this status, whose detail holds `words`.
    #[track_caller]
    pub fn expect_problem(self, status: u16, words: &str) -> Self {
        assert_eq!(
            (self.status, self.header("content-type")),
            (status, "application/problem+json"),
            "{}",
            self.text
        );
        assert!(self.text_at("/detail").contains(words), "{words:?} is not in {}", self.text);
        self
    }

    /// In a report: by people and by bots.
    #[track_caller]
    pub fn all_clicks(&self) -> u64 {
        let count = |name| self.json[name].as_u64().unwrap_or_else(|| panic!("no {name} in {}", self.text));
        count("clicks") + count("bots")
    }

    /// Empty if there is no such header.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn location(&self) -> &str {
        self.header("location")
    }

    /// The string at a JSON pointer.
    #[track_caller]
    pub fn text_at(&self, pointer: &str) -> String {
        let found = self.json.pointer(pointer).and_then(Value::as_str);
        found.unwrap_or_else(|| panic!("no text at {pointer} in {}", self.text)).into()
    }
}
