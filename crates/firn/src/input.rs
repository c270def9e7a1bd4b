//! Reads what people type as a command's arguments.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use firn_core::UnixMillis;
use serde::Serialize;
use serde_json::{Map, Value};

/// A time with its offset, a date or time in the local zone, or a duration from now.
pub fn instant(text: &str) -> Result<UnixMillis, &'static str> {
    let local = || jiff::tz::TimeZone::system().to_timestamp(text.parse().ok()?).ok().map(UnixMillis::from);
    let from_now =
        || firn_runtime::settings::duration(text).ok().map(|duration| UnixMillis::now() + duration);
    text.parse().ok().or_else(local).or_else(from_now).ok_or(
        "expected a time such as 2026-10-15T09:30:00Z, a date such as 2026-10-15, or a duration from now such as 7d",
    )
}

/// As it stands, or for `-` the first line of standard input.
pub fn secret(argument: Option<String>) -> Result<Option<String>> {
    if argument.as_deref() != Some("-") {
        return Ok(argument);
    }
    Ok(Some(std::io::stdin().lines().next().context("standard input holds no password or secret")??))
}

/// JSON as it stands, or `-` for standard input, or the name of a file.
pub fn read_json(argument: &str) -> Result<Value> {
    let text = match argument {
        _ if argument.trim_start().starts_with(['[', '{']) => argument.to_owned(),
        "-" => std::io::read_to_string(std::io::stdin())?,
        path => std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?,
    };
    serde_json::from_str(text.trim_start_matches('\u{feff}')).context("this is not JSON")
}

/// The flags that were given, as the fields of a request.
pub fn given(flags: &impl Serialize) -> Result<Map<String, Value>> {
    let mut fields: Map<String, Value> = serde_json::from_value(serde_json::to_value(flags)?)?;
    fields.retain(|_, value| !value.is_null());
    Ok(fields)
}

/// `--clear expires-at` is `"expires_at": null`.
pub fn cleared(names: &[String]) -> impl Iterator<Item = (String, Value)> {
    names.iter().map(|name| (name.replace('-', "_"), Value::Null))
}

/// A file that is sent whole. `-` is standard input.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match path.as_os_str() == "-" {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map(|_| bytes).with_context(|| format!("cannot read {}", path.display()))
}
