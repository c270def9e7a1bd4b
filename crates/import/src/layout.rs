//! Which column holds which field, and which product wrote them.

use serde::{Deserialize, Serialize};

use crate::cell_text::listed;
use crate::error::excerpt;
use crate::extra::Extra;
use crate::field::{Field, HEADINGS, plain};
use crate::{Columns, Given};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = ImportFormat)]
pub enum Format {
    Firn,
    Bitly,
    #[serde(rename = "YOURLS")]
    Yourls,
    Shlink,
    Dub,
    Kutt,
    Rebrandly,
    #[serde(rename = "Short.io")]
    ShortIo,
    Chhoto,
    #[serde(rename = "list of URLs")]
    List,
    #[default]
    #[serde(rename = "table")]
    Sheet,
}

/// The first set of headings that a file has all of tells its format.
const SIGNATURES: [(Format, &[&str]); 22] = [
    (Format::Firn, &["importedclicks", "shorturl"]),
    (Format::Bitly, &["bitlink"]),
    (Format::Bitly, &["custombitlinks"]),
    (Format::Bitly, &["engagementsmaxhistory"]),
    (Format::Bitly, &["link", "longurl"]),
    (Format::Bitly, &["link", "destinationurl", "datecreated"]),
    (Format::Shlink, &["shortcode", "shorturl", "longurl", "createdat"]),
    (Format::Shlink, &["shortcode", "longurl", "datecreated"]),
    (Format::Yourls, &["keyword", "url"]),
    (Format::Yourls, &["shorturl", "url", "timestamp"]),
    (Format::Yourls, &["source", "target"]),
    (Format::Dub, &["shortlink", "destinationurl"]),
    (Format::Dub, &["key", "url", "shortlink"]),
    (Format::Dub, &["key", "url", "workspaceid"]),
    (Format::Dub, &["key", "url", "ios"]),
    (Format::Dub, &["key", "url", "expiredurl"]),
    (Format::Kutt, &["address", "target"]),
    (Format::Rebrandly, &["slashtag"]),
    (Format::ShortIo, &["originalurl", "path"]),
    (Format::ShortIo, &["originalurl", "originalpath"]),
    (Format::ShortIo, &["originalurl", "idstring"]),
    (Format::Chhoto, &["shortlink", "longlink"]),
];

/// Headings that would mean something else in another file.
const OWN_HEADINGS: [(Format, Field, &str); 5] = [
    (Format::Firn, Field::Origin, "origin"),
    (Format::Bitly, Field::ShortUrl, "id"),
    (Format::Yourls, Field::Code, "source"),
    (Format::Kutt, Field::Code, "address"),
    (Format::Chhoto, Field::Code, "shortlink"),
];

/// Room for a column for each country.
const MAX_EXTRAS: usize = 300;

#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub format: Format,
    pub headings: Vec<String>,
    columns: [Option<usize>; HEADINGS.len()],
    pub extras: Vec<(Extra, usize)>,
    pub given: Given,
    /// golink is no [`Format`], since programs may match on all of those.
    pub is_golink: bool,
    /// Columns that were found by their heading, and not by their number.
    named: usize,
    /// Why a table cannot be read this way.
    pub doubt: Option<String>,
}

impl Layout {
    pub(crate) fn of(headings: Vec<String>, given: &Columns) -> Self {
        let plains: Vec<_> = headings.iter().map(|heading| plain(heading)).collect();
        let has = |name: &&str| plains.iter().any(|plain| plain == name);
        let format = SIGNATURES.iter().find(|(_, names)| names.iter().all(has));
        let format = format.map_or(Format::Sheet, |(format, _)| *format);
        let is_golink = ["short", "long"].iter().all(has) && ["lastedit", "owner"].iter().any(has);
        let mut layout = Self {
            format,
            headings,
            columns: Default::default(),
            extras: Vec::new(),
            given: Given::default(),
            is_golink,
            named: 0,
            doubt: None,
        };
        for (field, column) in given.0.iter().filter(|(_, column)| !column.is_empty()) {
            layout.place(*field, column, &plains);
        }
        for (field, names) in HEADINGS {
            if given.0.iter().any(|(told, _)| *told == field) {
                continue;
            }
            let own = OWN_HEADINGS.iter().filter(|own| (own.0, own.1) == (format, field)).map(|own| &own.2);
            for name in names.iter().chain(own) {
                let mut free = (0..plains.len()).filter(|&at| plains[at] == *name && !layout.uses(at));
                let (Some(first), second) = (free.next(), free.next()) else { continue };
                if let Some(second) = second.filter(|&at| layout.headings[at] == layout.headings[first]) {
                    let (heading, field) = (excerpt(&layout.headings[first]), field.name());
                    let (first, second) = (first + 1, second + 1);
                    layout.doubt = Some(format!(
                        "two columns are headed {heading}; choose with --column {field}={first} or --column \
                         {field}={second}"
                    ));
                }
                layout.columns[field as usize] = Some(first);
                layout.named += 1;
                break;
            }
        }
        let is_wanted = |&(extra, column): &(Extra, usize)| {
            let is_left_out =
                given.0.iter().any(|(field, told)| told.is_empty() && Some(*field) == extra.field());
            // Firn's own `state` follows from its other columns.
            !is_left_out && !layout.uses(column) && (extra, format) != (Extra::State, Format::Firn)
        };
        let extras =
            plains.iter().enumerate().filter_map(|(column, plain)| Some((Extra::headed(plain)?, column)));
        layout.extras = extras.filter(is_wanted).take(MAX_EXTRAS).collect();
        layout.given =
            Given::of(layout.fields().map(|(field, _)| field), layout.extras.iter().map(|(extra, _)| *extra));
        layout
    }

    /// For a table with no header, whose columns are taken to have these headings.
    pub(crate) fn by_position(format: Format, headings: &[&str], given: &Columns) -> Self {
        let mut layout = Self::of(headings.iter().map(|&heading| heading.into()).collect(), given);
        layout.format = format;
        layout.headings = (1..=headings.len()).map(|number| format!("column {number}")).collect();
        layout
    }

    fn place(&mut self, field: Field, column: &str, plains: &[String]) {
        let exact = self.headings.iter().position(|heading| heading == column);
        let wanted = plain(column);
        let named = exact.or_else(|| plains.iter().position(|plain| *plain == wanted && !plain.is_empty()));
        let numbered = column.parse::<usize>().ok().filter(|number| (1..=plains.len()).contains(number));
        self.columns[field as usize] = numbered.map(|number| number - 1).or(named);
        self.named += usize::from(numbered.is_none() && named.is_some());
        if self.column(field).is_none() {
            let (column, all) = (excerpt(column), listed(&self.headings));
            self.doubt = Some(format!("--column names {column}, and the file's columns are {all}"));
        }
    }

    pub(crate) fn column(&self, field: Field) -> Option<usize> {
        self.columns[field as usize]
    }

    pub(crate) fn named_fields(&self) -> usize {
        self.named
    }

    pub(super) fn uses(&self, column: usize) -> bool {
        self.columns.contains(&Some(column)) || self.extras.iter().any(|(_, at)| *at == column)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (Field, usize)> {
        let own = HEADINGS.iter().filter_map(|(field, _)| Some((*field, self.column(*field)?)));
        own.chain(self.extras.iter().filter_map(|(extra, column)| Some((extra.field()?, *column))))
    }

    pub(crate) fn has(&self, wanted: Extra) -> bool {
        self.extras.iter().any(|(extra, _)| *extra == wanted)
    }

    /// Headings that a table with no header could be given.
    pub(crate) fn field_names(&self) -> Vec<String> {
        let name = |column| self.fields().find(|(_, at)| *at == column).map(|(field, _)| field.name());
        (0..self.headings.len()).map(|column| name(column).unwrap_or_default()).collect()
    }
}
