//! The parser's promises. The fixtures are made up, in the shapes that each product exports.

#![allow(clippy::unwrap_used)]

mod ambiguity;
mod bad_rows;
mod closed;
mod formats;
mod limits;
mod notes;
mod redirect_lists;
mod round_trip;
mod saved_files;
mod sheets;
mod values;
mod workbooks;

use std::io::Write;
use std::ops::ControlFlow;

use firn_import::{Description, Draft, Entry, FileError, LinkFile, Options, Verdict};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read_with(bytes: impl AsRef<[u8]>, options: Options) -> Result<(Description, Vec<Entry>), FileError> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let (file, mut entries) = (LinkFile::open(file, options, &std::env::temp_dir())?, Vec::new());
    file.read(|entry| {
        entries.push(entry);
        ControlFlow::Continue(())
    })?;
    Ok((file.description, entries))
}

#[track_caller]
fn drafts_with(bytes: impl AsRef<[u8]>, options: Options) -> Vec<Draft> {
    let entries = read_with(bytes, options).unwrap().1.into_iter();
    let drafts = entries.filter_map(|entry| match entry.verdict {
        Verdict::Link(draft) => Some(*draft),
        Verdict::Skipped(_) => None,
        other => panic!("line {}: {other:?}", entry.line),
    });
    drafts.collect()
}

#[track_caller]
fn drafts(bytes: impl AsRef<[u8]>) -> Vec<Draft> {
    drafts_with(bytes, Options::default())
}

/// Each entry in a line, with whatever is not at its default.
#[track_caller]
fn told(bytes: impl AsRef<[u8]>) -> Vec<String> {
    read_with(bytes, Options::default()).unwrap().1.iter().map(tell).collect()
}

fn tell(entry: &Entry) -> String {
    let draft = match &entry.verdict {
        Verdict::Link(draft) => draft,
        Verdict::Skipped(reason) => return format!("{} skipped: {reason}", entry.line),
        Verdict::Conflict(reason) => return format!("{} conflict: {reason}", entry.line),
        Verdict::Rejected(reason) => return format!("{} rejected: {reason}", entry.line),
    };
    let host = draft.host.as_ref().map_or("", |host| host.as_str());
    let parts = [
        Some(format!("{host}/{} {}", draft.code.as_ref().map_or("*", |code| code.as_str()), draft.url)),
        draft.title.as_ref().map(|title| format!("«{title}»")),
        (!draft.tags.is_empty()).then(|| format!("#{}", draft.tags.join(" #"))),
        draft.created_at.map(|time| time.to_string()),
        draft.starts_at.map(|time| format!("from {time}")),
        draft.expires_at.map(|time| format!("until {time}")),
        (draft.imported_clicks > 0).then(|| format!("{} clicks", draft.imported_clicks)),
        draft.max_clicks.map(|limit| format!("used {}/{limit}", draft.used_clicks)),
        (!draft.forward_query).then(|| "no-query".into()),
        draft.on_default_domain.then(|| "default".into()),
        draft.disabled.then(|| "disabled".into()),
        draft.protected.then(|| "protected".into()),
        draft.repeated.then(|| "repeated".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
