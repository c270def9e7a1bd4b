//! Reads one row. A value that cannot be read rejects the row, so that a rerun can still bring it in whole.

use firn_core::link::{Origin, RedirectStatus};
use firn_core::rule::Rule;
use firn_core::{Destination, UnixMillis};

use super::dates::Dates;
use super::{cell, short_link};
use crate::cell_text::trim;
use crate::error::excerpt;
use crate::layout::Layout;
use crate::{Draft, Field, Format, MAX_ROW_BYTES, Options, Verdict};

/// Each short link of a row gets a copy of the rest of it.
const MAX_CUSTOM_LINKS: usize = 100;
/// A cause may quote the cell.
const MAX_CAUSE_BYTES: usize = 500;

pub(super) struct Row<'a> {
    pub layout: &'a Layout,
    pub cells: &'a [String],
    pub line: u64,
    /// In a table, and not in JSON, text may have been guarded from a spreadsheet.
    pub in_table: bool,
    pub options: &'a Options,
}

impl Row<'_> {
    /// One for each short link of the row, beside that link as it was written.
    pub(super) fn verdicts(&self, dates: &mut Dates) -> Vec<(Option<String>, Verdict)> {
        let link = |field| Some(self.text(field)).filter(|text| !cell::is_blank(text)).unwrap_or_default();
        let (code, short_url) = (self.text(Field::Code), link(Field::ShortUrl));
        let written = |text: &str| {
            Some(text[..text.floor_char_boundary(2000)].to_owned()).filter(|text| !text.is_empty())
        };
        let old = written(short_url).or_else(|| written(code));
        let mut draft = match self.draft(dates) {
            Ok(Some(draft)) => draft,
            Ok(None) => return vec![(old, Verdict::Skipped("the link was deleted".into()))],
            Err(fault) => return vec![(old, Verdict::Rejected(fault))],
        };
        let domain = self.text(Field::Domain);
        let customs = cell::list(link(Field::CustomUrl), &[',', '|', ';', ' ', '\n']);
        let row_bytes = || self.cells.iter().map(String::len).sum::<usize>();
        if customs.len() > MAX_CUSTOM_LINKS
            || customs.len() > 1 && customs.len() * row_bytes() > MAX_ROW_BYTES
        {
            let fault = format!(
                "the row has {} custom links, and the limit is {MAX_CUSTOM_LINKS}, or 1 MiB for their copies of the row",
                customs.len()
            );
            return vec![(old, Verdict::Rejected(fault))];
        }
        let mut names = Vec::with_capacity(1 + customs.len());
        if old.is_some() || customs.is_empty() {
            names.push((old, short_link::read(self.layout.format, code, short_url, domain)));
        }
        for custom in &customs {
            let mut name = short_link::read(self.layout.format, "", custom, "");
            if let (Ok(name), Some((_, Ok(first)))) = (&mut name, names.first()) {
                name.host = name.host.take().or_else(|| first.host.clone());
            }
            if !names.iter().any(|(_, earlier)| name.is_ok() && *earlier == name) {
                names.push((written(custom), name));
            }
        }
        let verdict = |name: Result<short_link::ShortLink, String>| match name {
            Ok(short_link::ShortLink { host, code }) => {
                let origin = if code.is_some() { draft.origin } else { Origin::Generated };
                let link = Box::new(Draft { host, code, origin, ..draft.clone() });
                // A row's clicks count once, however many codes it has.
                draft.imported_clicks = 0;
                Verdict::Link(link)
            }
            Err(fault) => Verdict::Rejected(fault),
        };
        let (olds, names): (Vec<_>, Vec<_>) = names.into_iter().unzip();
        olds.into_iter().zip(names.into_iter().map(verdict)).collect()
    }

    /// `None` if the link was deleted.
    fn draft(&self, dates: &mut Dates) -> Result<Option<Draft>, String> {
        let format = self.layout.format;
        self.check_width()?;
        let status = self.text(Field::Status).to_lowercase();
        if status == "deleted" || self.value(Field::Deleted, cell::flag)? == Some(true) {
            return Ok(None);
        }
        let url = self.destination(Field::Url)?.ok_or("the row has no destination")?;
        let mut time = |field| -> Result<Option<UnixMillis>, String> {
            Ok(self.value(field, |text| dates.read(text, self.line, format))?.flatten())
        };
        let imported_clicks = self.value(Field::Clicks, cell::count)?.unwrap_or(0);
        let max_clicks = self.value(Field::MaxClicks, cell::count)?.filter(|limit| *limit > 0);
        let used_clicks = self.value(Field::UsedClicks, cell::count)?.unwrap_or(imported_clicks);
        let title = self.text(Field::Title);
        let is_set = |field| !matches!(self.value(field, cell::flag), Ok(None | Some(false)));
        let domain = self.text(Field::Domain);
        Ok(Some(Draft {
            host: None,
            on_default_domain: self.value(Field::DefaultDomain, cell::flag)?.unwrap_or_else(|| {
                let has_domains = self.layout.column(Field::Domain).is_some();
                format == Format::Shlink && has_domains && short_link::names_no_domain(domain)
            }),
            code: None,
            origin: self.value(Field::Origin, cell::word)?.unwrap_or(Origin::Imported),
            url,
            created_at: time(Field::CreatedAt)?,
            updated_at: time(Field::UpdatedAt)?,
            title: match title {
                "" => None,
                "NULL" | "\\N" if format == Format::Yourls => None,
                title => Some(title.into()),
            },
            tags: cell::tags(self.text(Field::Tags), format),
            disabled: self.value(Field::Disabled, cell::flag)? == Some(true)
                || matches!(status.as_str(), "disabled" | "inactive" | "paused" | "banned" | "blocked"),
            protected: is_set(Field::Password),
            starts_at: time(Field::StartsAt)?,
            expires_at: time(Field::ExpiresAt)?,
            max_clicks,
            used_clicks: used_clicks.min(max_clicks.unwrap_or(0)),
            fallback_url: self.destination(Field::FallbackUrl)?,
            redirect_status: self.value(Field::RedirectStatus, redirect_status)?.unwrap_or_default(),
            forward_query: self.value(Field::ForwardQuery, cell::flag)?.unwrap_or(true),
            forward_path: self.value(Field::ForwardPath, cell::flag)?.unwrap_or(false),
            rules: self.value(Field::Rules, |text| self.rules(text))?.unwrap_or_default(),
            imported_clicks,
            lost_routing: is_set(Field::Routing),
            newest_wins: format == Format::Bitly,
            repeated: false,
        }))
    }

    /// A delimiter that should have been quoted moves the cells after it, and cuts its own short. If the last column
    /// holds the kind of value that it should, nothing has moved.
    fn check_width(&self) -> Result<(), String> {
        let (cells, columns) = (self.cells.len(), self.layout.headings.len());
        if cells <= columns || self.options.ignore_extra_cells {
            return Ok(());
        }
        let next_is_a_number = trim(&self.cells[columns]).starts_with(|c: char| c.is_ascii_digit());
        let is_last =
            |field| self.layout.column(field) == Some(columns - 1) && !cell::is_blank(self.text(field));
        let ends_in_place = [Field::Clicks, Field::CreatedAt, Field::ExpiresAt].into_iter().any(is_last)
            || (is_last(Field::Status) && self.text(Field::Status).eq_ignore_ascii_case("active"));
        if ends_in_place && !next_is_a_number {
            return Ok(());
        }
        Err(format!(
            "the row has {cells} cells for {columns} columns: put quotes around a cell that holds the delimiter, or \
             drop the cells at the end with --ignore-extra-cells"
        ))
    }

    fn text(&self, field: Field) -> &str {
        let cell = self.layout.column(field).and_then(|column| self.cells.get(column));
        let text = cell.map_or("", |cell| trim(cell));
        if self.in_table { cell::unguarded(text, self.layout.format) } else { text }
    }

    /// `None` if the cell is blank. An error names the column and the value.
    fn value<T, E: std::fmt::Display>(
        &self,
        field: Field,
        read: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        let text = self.text(field);
        let Some(column) = self.layout.column(field).filter(|_| !cell::is_blank(text)) else {
            return Ok(None);
        };
        let heading = &self.layout.headings[column];
        let heading = &heading[..heading.floor_char_boundary(100)];
        read(text).map(Some).map_err(|cause| {
            let cause = cause.to_string();
            format!("{heading} {}: {}", excerpt(text), &cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)])
        })
    }

    fn destination(&self, field: Field) -> Result<Option<Destination>, String> {
        self.value(field, |text| {
            if text.contains(char::REPLACEMENT_CHARACTER) {
                return Err("it holds bytes that are not of the file's encoding".into());
            }
            Destination::parse(text, &self.options.extra_schemes).map_err(|error| error.to_string())
        })
    }

    fn rules(&self, text: &str) -> Result<Vec<Rule>, Box<dyn std::error::Error>> {
        let mut rules: Vec<Rule> = serde_json::from_str(text)?;
        for rule in &mut rules {
            // Deserialising a destination trusts it.
            rule.url = Destination::parse(rule.url.as_str(), &self.options.extra_schemes)?;
        }
        Ok(rules)
    }
}

fn redirect_status(text: &str) -> Result<RedirectStatus, &'static str> {
    u16::try_from(cell::count(text)?).unwrap_or(0).try_into()
}
