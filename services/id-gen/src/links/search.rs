//! Reads the text of a search, which may begin as the short URLs of a domain do.

use firn_core::domain::HostName;
use firn_core::visit::decoded;
use firn_core::{Domain, LinkKey};
use firn_directory::Directory;
use firn_store::links::Search;

/// Also answers with the link that it names, if it is a whole short URL.
pub(super) fn read(directory: &Directory, text: &str) -> (Search, Option<LinkKey>) {
    let text = text.trim();
    let address = ["https://", "http://"].iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text);
    let (host, rest) = address.split_at(address.find(['/', ' ']).unwrap_or(address.len()));
    // A plain word is not a host, even where the server is called that.
    let host = Some(host).filter(|host| host.contains(['.', ':']) || rest.starts_with('/'));
    let Some(domain) = host.and_then(|host| directory.find_domain(&host.parse::<HostName>().ok()?)) else {
        return (Search::new(text), None);
    };
    let base = if domain == Domain::Default { directory.public_url().path() } else { "" };
    let rest = rest.strip_prefix(base).unwrap_or(rest);
    let path = rest.strip_prefix('/').and_then(|path| path.split(['?', '#']).next());
    let code = path.and_then(|path| decoded(path.trim_end_matches('/')).parse().ok());
    let search = Search::beginning_with(domain.clone(), &text[..text.len() - rest.len()], rest);
    (search, code.map(|code| LinkKey { domain, code }))
}
