//! A link's domain and code, from whichever of the three columns a file has.

use firn_core::Code;
use firn_core::domain::HostName;
use percent_encoding::percent_decode_str;

use crate::Format;
use crate::error::excerpt;

#[derive(Debug, PartialEq)]
pub(super) struct ShortLink {
    pub host: Option<HostName>,
    pub code: Option<Code>,
}

pub(super) fn read(format: Format, code: &str, short_url: &str, domain: &str) -> Result<ShortLink, String> {
    let (code, short_url) = if code.contains("://") { ("", code) } else { (code, short_url) };
    // Chhoto's `shortlink` is a bare code, whatever it looks like.
    let (url_host, path) = if format == Format::Chhoto { (None, short_url) } else { split(short_url) };
    let host = if names_no_domain(domain) { url_host } else { Some(domain) };
    let host = host.map(|host| host.parse().map_err(|error| format!("domain {}: {error}", excerpt(host))));
    let (code, path) = (decoded(code), decoded(path));
    // A spreadsheet drops the zeros of 007 and rounds long digits, but leaves the whole short link alone. Only in a
    // table that people edit is a code that differs meant to.
    let agrees = path.strip_suffix(&code).is_some_and(|start| start.is_empty() || start.ends_with('/'));
    let edited = matches!(format, Format::Firn | Format::Sheet) && !looks_numeric(&code);
    let from_path = !path.is_empty() && (code.is_empty() || !(agrees || edited));
    let code = if from_path { path } else { code };
    let code = if code.is_empty() && short_url.is_empty() {
        None
    } else if !from_path && code.contains("E+") && looks_numeric(&code) {
        return Err(format!("code {}: a spreadsheet has turned this code into a number", excerpt(&code)));
    } else {
        Some(code.parse().map_err(|error| format!("code {}: {error}", excerpt(&code)))?)
    };
    Ok(ShortLink { host: host.transpose()?, code })
}

pub(super) fn names_no_domain(domain: &str) -> bool {
    super::cell::is_blank(domain) || domain.eq_ignore_ascii_case("default")
}

/// The scheme may be missing, and so may the host.
fn split(short_url: &str) -> (Option<&str>, &str) {
    let short_url = short_url.split(['?', '#']).next().unwrap_or_default();
    match short_url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').map_or((Some(rest), ""), |(host, path)| (Some(host), path)),
        None => match short_url.trim_start_matches('/').split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) => (Some(host), path),
            _ => (None, short_url),
        },
    }
}

fn decoded(path: &str) -> String {
    percent_decode_str(path.trim_matches('/')).decode_utf8_lossy().into_owned()
}

fn looks_numeric(code: &str) -> bool {
    code.starts_with(|c: char| c.is_ascii_digit()) && code.replace(',', ".").parse::<f64>().is_ok()
}
