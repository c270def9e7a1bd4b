//! Reads the parts of a request that a visitor controls. The usual ones need no allocation.

use std::borrow::Cow;
use std::net::IpAddr;

const UNKNOWN: &str = "unknown";
const MAX_HOST_BYTES: usize = 253;

pub(super) fn address(bytes: &[u8]) -> Option<IpAddr> {
    let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(|v6| IpAddr::from(v6).to_canonical())).ok()
}

/// With no broken UTF-8 and no control character.
pub(super) fn text(bytes: &[u8]) -> Cow<'_, str> {
    printable(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
}

fn printable(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains(char::is_control) { text.replace(char::is_control, "\u{fffd}").into() } else { text }
}

/// The host, in lower case and Punycode. It is empty for no referrer, and `unknown` for junk.
pub(super) fn referrer(header: &[u8], visitor: Option<IpAddr>) -> Cow<'_, str> {
    let header = header.trim_ascii();
    if header.is_empty() {
        return "".into();
    }
    let rest =
        header.strip_prefix(b"https://").or_else(|| header.strip_prefix(b"http://")).unwrap_or_default();
    let is_plain = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
    let (host, after) = rest.split_at(rest.iter().take_while(|byte| is_plain(byte)).count());
    let is_name = host.len() <= MAX_HOST_BYTES && host.last().is_some_and(u8::is_ascii_lowercase);
    if is_name && matches!(after.first(), None | Some(b'/')) {
        return str::from_utf8(host).unwrap_or(UNKNOWN).into();
    }
    unusual_host(&String::from_utf8_lossy(header), visitor).map_or(UNKNOWN.into(), Cow::Owned)
}

fn unusual_host(header: &str, visitor: Option<IpAddr>) -> Option<String> {
    let url = url::Url::parse(header).ok()?;
    let host = url.host_str()?.trim_end_matches('.').to_ascii_lowercase();
    // A page on the visitor's own machine would put their address in the store.
    let as_address = host.trim_matches(['[', ']']).parse::<IpAddr>().ok().map(|host| host.to_canonical());
    let is_visitor = as_address.is_some() && as_address == visitor;
    ((1..=MAX_HOST_BYTES).contains(&host.len()) && !is_visitor).then_some(host)
}

/// The first source, medium and campaign.
pub(super) fn utm(pairs: &[u8]) -> [Option<Cow<'_, str>>; 3] {
    let mut values = [None, None, None];
    for pair in pairs.split(|&byte| byte == b'&') {
        let keys: [&[u8]; 3] = [b"utm_source=", b"utm_medium=", b"utm_campaign="];
        if let Some(value) = keys.iter().position(|key| pair.starts_with(key)).map(|at| &mut values[at]) {
            value.get_or_insert_with(|| {
                form_urlencoded::parse(pair).next().map(|(_, text)| printable(text)).unwrap_or_default()
            });
        }
    }
    values
}
