//! Where links and domains may lead.

use std::sync::Arc;

use firn_core::destination::{DestinationError, NEVER_ALLOWED};
use firn_core::prefix::Prefix;
use firn_core::template::{Template, TemplateError};
use firn_core::{Destination, Domain};
use firn_directory::Directory;
use percent_encoding::percent_decode_str;
use url::Position;

use crate::error::{Fault, Invalid};

#[derive(Clone)]
pub(crate) struct Destinations {
    pub directory: Arc<Directory>,
    /// Beside http and https.
    pub schemes: Vec<String>,
}

impl Destinations {
    pub fn parse(&self, field: &str, text: &str) -> Result<Destination, Invalid> {
        Destination::parse(text, &self.schemes).map_err(|error| refusal(field, error))
    }

    pub fn template(&self, text: &str) -> Result<Template, Invalid> {
        Template::parse(text, &self.schemes).map_err(|error| match error {
            TemplateError::Url(error) => refusal("template", error),
            other => Invalid::new("template", other),
        })
    }

    pub fn prefix(&self, field: &str, text: &str) -> Result<Prefix, Invalid> {
        Prefix::parse(text, &self.schemes).map_err(|error| refusal(field, error))
    }

    /// For a destination that is new to its link or domain.
    pub fn check(&self, field: &str, destination: &Destination) -> Result<(), Invalid> {
        // Like `http://http://example.com`, or `https://a.examplehttps://b.example`.
        let host = destination
            .as_str()
            .split_once("//")
            .and_then(|(_, rest)| rest.split_once("//"))
            .map(|(host, _)| host);
        if host.is_some_and(|host| {
            !host.contains(['/', '?', '#']) && host.trim_end_matches([':', 's']).ends_with("http")
        }) {
            return Err(Invalid::new(field, "this has the beginning of a URL twice, and leads nowhere")
                .because(Fault::Url));
        }
        match self.directory.snapshot().blocker_of(destination) {
            Some(host) => {
                Err(Invalid::new(field, format!("links to {host} are blocked here"))
                    .because(Fault::BlockedHost))
            }
            None => Ok(()),
        }
    }

    /// The decoded path that `destination` asks of `domain`, with no leading slash, if it leads there at all.
    pub fn path_on(&self, domain: &Domain, destination: &Destination) -> Option<String> {
        let url = destination.to_url().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let directory = &self.directory;
        let authority = url[Position::BeforeHost..Position::AfterPort].trim_end_matches('.');
        let base = if *domain == Domain::Default { directory.public_url().path() } else { "" };
        let path = url.path().strip_prefix(base).filter(|_| authority == directory.domain_name(domain))?;
        Some(percent_decode_str(path.strip_prefix('/').unwrap_or(path)).decode_utf8_lossy().into_owned())
    }
}

fn refusal(field: &str, error: DestinationError) -> Invalid {
    let fault = match error {
        DestinationError::TooLong => Fault::UrlTooLong,
        DestinationError::Scheme(_) | DestinationError::UnsafeScheme(_) => Fault::Scheme,
        _ => Fault::Url,
    };
    Invalid::new(field, error).because(fault)
}

/// For `--allow-schemes`.
pub(crate) fn scheme(text: &str) -> Result<String, String> {
    let scheme = text.trim().trim_end_matches([':', '/']).to_ascii_lowercase();
    if NEVER_ALLOWED.contains(&scheme.as_str()) {
        return Err(format!("{scheme} can never be allowed"));
    }
    let is_scheme = url::Url::parse(&format!("{scheme}://x")).is_ok_and(|url| url.scheme() == scheme);
    if is_scheme { Ok(scheme) } else { Err("expected schemes such as tel,mailto".into()) }
}
