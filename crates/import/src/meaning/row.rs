//! Turns one row into a verdict for each of its short links.

use firn_core::domain::shared_by;
use firn_core::link::Origin;

use super::cell;
use super::cells::Row;
use super::dates::Dates;
use super::remarks::Remarks;
use super::short_link::{self, ShortLink};
use crate::extra::Extra;
use crate::{Details, Draft, Field, MAX_ROW_BYTES, Root, Verdict};

/// Each short link of a row gets a copy of the rest of it.
const MAX_CUSTOM_LINKS: usize = 100;

/// A short link as it was written, and as it was read.
type Name = (Option<String>, Result<ShortLink, String>);

impl Row<'_> {
    /// One for each short link of the row, beside that link as it was written.
    pub(super) fn verdicts(
        &self,
        dates: &mut Dates,
        remarks: &mut Remarks,
    ) -> Vec<(Option<String>, Verdict, Details)> {
        let old = written(self.link(Field::ShortUrl)).or_else(|| written(self.text(Field::Code)));
        let alone = |verdict| vec![(old.clone(), verdict, Details::default())];
        let (draft, names) = match (self.draft(dates, remarks), self.names(old.clone())) {
            (Ok(Some(draft)), Ok(names)) => (draft, names),
            (Ok(None), _) => return alone(Verdict::Skipped("the link was deleted".into())),
            (Err(_), Ok(names))
                if self.text(Field::Url).is_empty() && names[0].1.as_ref().is_ok_and(|name| name.is_root) =>
            {
                return alone(Verdict::Skipped(
                    "this is a domain's own address, and it leads nowhere".into(),
                ));
            }
            (Err(fault), _) | (_, Err(fault)) => return alone(Verdict::Rejected(fault)),
        };
        let tracking = self.layout.extras.iter().find(|(extra, _)| *extra == Extra::TrackConversions);
        let track_conversions = match tracking.map(|&(_, column)| self.value_at(column, false, cell::flag)) {
            Some(Err(fault)) => return alone(Verdict::Rejected(fault)),
            flag => flag == Some(Ok(Some(true))),
        };
        let (more, given) = match self.more() {
            Ok(read) => read,
            Err(fault) => return alone(Verdict::Rejected(fault)),
        };
        // A row's clicks count once, and on a link that visits can reach if it has one.
        let can_work =
            |name: &ShortLink| name.host.as_ref().is_none_or(|host| shared_by(host.as_str()).is_none());
        let first = |fits: &dyn Fn(&ShortLink) -> bool| {
            names.iter().position(|(_, name)| name.as_ref().is_ok_and(fits))
        };
        let counted = first(&can_work).or_else(|| first(&|_| true));
        let judge = |(n, (old, name)): (usize, Name)| {
            let imported_clicks = if Some(n) == counted { draft.imported_clicks } else { 0 };
            let (verdict, details) = match name {
                Ok(name) => placed(Draft { imported_clicks, ..draft.clone() }, name),
                Err(fault) => (Verdict::Rejected(fault), Details::default()),
            };
            (old, verdict, Details { track_conversions, more: more.clone(), given, ..details })
        };
        names.into_iter().enumerate().map(judge).collect()
    }

    fn link(&self, field: Field) -> &str {
        Some(self.text(field)).filter(|text| !cell::is_blank(text)).unwrap_or_default()
    }

    /// At least one.
    fn names(&self, old: Option<String>) -> Result<Vec<Name>, String> {
        let customs = cell::list(self.link(Field::CustomUrl), &[',', '|', ';', ' ', '\n']);
        let row_bytes = || self.cells.iter().map(String::len).sum::<usize>();
        if customs.len() > MAX_CUSTOM_LINKS
            || customs.len() > 1 && customs.len() * row_bytes() > MAX_ROW_BYTES
        {
            return Err(format!(
                "the row has {} custom links, and the limit is {MAX_CUSTOM_LINKS}, or 1 MiB for their copies of the row",
                customs.len()
            ));
        }
        let (format, mut names) = (self.layout.format, Vec::with_capacity(1 + customs.len()));
        if old.is_some() || customs.is_empty() {
            let name = short_link::read(
                format,
                self.text(Field::Code),
                self.link(Field::ShortUrl),
                self.text(Field::Domain),
            );
            names.push((old, name));
        }
        for custom in &customs {
            let mut name = short_link::read(format, "", custom, "");
            if let (Ok(name), Some((_, Ok(first)))) = (&mut name, names.first()) {
                name.host = name.host.take().or_else(|| first.host.clone());
            }
            if !names.iter().any(|(_, earlier)| name.is_ok() && *earlier == name) {
                names.push((written(custom), name));
            }
        }
        Ok(names)
    }
}

fn written(text: &str) -> Option<String> {
    Some(text[..text.floor_char_boundary(2000)].to_owned()).filter(|text| !text.is_empty())
}

fn placed(draft: Draft, ShortLink { host, code, path, is_root }: ShortLink) -> (Verdict, Details) {
    let details = Details { old_host: host.clone(), old_path: path, ..Details::default() };
    if !is_root {
        let origin = if code.is_some() { draft.origin } else { Origin::Generated };
        return (Verdict::Link(Box::new(Draft { host, code, origin, ..draft })), details);
    }
    let is_limited = draft.starts_at.or(draft.expires_at).is_some() || draft.max_clicks.is_some();
    if draft.disabled || draft.protected || is_limited || !draft.rules.is_empty() {
        let fault = "this is a domain's own address, which cannot be closed or have a password, dates, a limit or rules";
        return (Verdict::Rejected(fault.into()), details);
    }
    let root = Some(Box::new(Root { host, url: draft.url }));
    (Verdict::Skipped("this is a domain's own address, and no link".into()), Details { root, ..details })
}
