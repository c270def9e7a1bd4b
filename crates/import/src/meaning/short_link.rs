//! A link's domain and code, from whichever of the three columns a file has.

use firn_core::Code;
use firn_core::domain::HostName;
use percent_encoding::percent_decode_str;

use crate::Format;
use crate::cell_text::is_url;
use crate::error::excerpt;

#[derive(Debug, PartialEq)]
pub(super) struct ShortLink {
    pub host: Option<HostName>,
    pub code: Option<Code>,
    /// Of the short URL, if the row has one.
    pub path: Option<String>,
    /// It names the domain itself.
    pub is_root: bool,
}

pub(super) fn read(format: Format, code: &str, short_url: &str, domain: &str) -> Result<ShortLink, String> {
    let (code, short_url) =
        if is_short_url(format, code, short_url, domain) { ("", code) } else { (code, short_url) };
    // Chhoto's `shortlink` is a bare code, whatever it looks like.
    let (url_host, path) = match format {
        Format::Chhoto => (None, short_url),
        Format::Dub if !short_url.contains('/') && is_url(short_url) => (Some(short_url), ""),
        _ => split(short_url),
    };
    let host = if names_no_domain(domain) { url_host } else { Some(domain) };
    let host = host.map(|host| host.parse().map_err(|error| format!("domain {}: {error}", excerpt(host))));
    let is_root = |text: &str| text == "/" || (format == Format::Dub && text == "_root");
    let is_root =
        is_root(code) || code.is_empty() && !short_url.is_empty() && (path.is_empty() || is_root(path));
    if is_root {
        return Ok(ShortLink { host: host.transpose()?, code: None, path: None, is_root });
    }
    let (code, path) = (decoded(code), decoded(path));
    // A spreadsheet drops the zeros of 007 and rounds long digits, but leaves the whole short link alone. Only in a
    // table that people edit is a code that differs meant to.
    let agrees = path.strip_suffix(&code).is_some_and(|start| start.is_empty() || start.ends_with('/'));
    let edited = matches!(format, Format::Firn | Format::Sheet) && !looks_numeric(&code);
    let from_path = !path.is_empty() && (code.is_empty() || !(agrees || edited));
    let code = if from_path { path.clone() } else { code };
    let code = if code.is_empty() && short_url.is_empty() {
        None
    } else if !from_path && code.contains("E+") && looks_numeric(&code) {
        return Err(format!("code {}: a spreadsheet has turned this code into a number", excerpt(&code)));
    } else {
        Some(code.parse().map_err(|error| format!("code {}: {error}", excerpt(&code)))?)
    };
    Ok(ShortLink { host: host.transpose()?, code, path: Some(path).filter(|path| !path.is_empty()), is_root })
}

/// People put `bit.ly/x` where the code goes. But `node.js/docs` is a code, and a product means what it writes.
fn is_short_url(format: Format, code: &str, short_url: &str, domain: &str) -> bool {
    const FILE_ENDINGS: [&str; 8] = [".js", ".php", ".html", ".htm", ".pdf", ".txt", ".json", ".aspx"];
    let begins_with_host = |(host, _): (&str, &str)| {
        let fits_domain = names_no_domain(domain) || domain.eq_ignore_ascii_case(host);
        is_url(host) && fits_domain && !FILE_ENDINGS.iter().any(|ending| host.ends_with(ending))
    };
    let is_edited = matches!(format, Format::Sheet | Format::Yourls) && short_url.is_empty();
    code.contains("://") || is_edited && code.split_once('/').is_some_and(begins_with_host)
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
