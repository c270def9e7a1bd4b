//! What a row says of its link, apart from where it is. A value that cannot be read rejects the row, so that a rerun
//! can still bring it in whole.

use firn_core::link::Origin;
use firn_core::{Destination, UnixMillis};

use super::cells::Row;
use super::dates::Dates;
use super::remarks::Remarks;
use super::status::Status;
use super::{cell, short_link};
use crate::extra::Extra;
use crate::{Draft, Field, Format};

impl Row<'_> {
    /// `None` if the link was deleted.
    pub(super) fn draft(&self, dates: &mut Dates, remarks: &mut Remarks) -> Result<Option<Draft>, String> {
        let format = self.layout.format;
        self.check_width()?;
        let status = self.status()?;
        if status == Status::Deleted {
            return Ok(None);
        }
        let url = self
            .value(Field::Url, |text| self.main_destination(text))?
            .ok_or("the row has no destination")?;
        let mut time = |field| -> Result<Option<UnixMillis>, String> {
            let time = self.value(field, |text| dates.read(text, self.line, format))?.flatten();
            if time.is_some() && dates.was_local {
                remarks.local_date(field, self.text(field), self.line);
            }
            Ok(time)
        };
        let (created_at, updated_at) = (time(Field::CreatedAt)?, time(Field::UpdatedAt)?);
        let (starts_at, expires_at) = (time(Field::StartsAt)?, time(Field::ExpiresAt)?);
        let max_clicks = self.value(Field::MaxClicks, limit)?.filter(|limit| *limit > 0);
        let (imported_clicks, used_clicks) = self.clicks(max_clicks, remarks)?;
        let closes_itself = || {
            let now = UnixMillis::now();
            starts_at > Some(now)
                || expires_at.is_some_and(|end| end <= now)
                || max_clicks == Some(used_clicks)
        };
        let any_case = format == Format::Dub || self.layout.is_golink || self.layout.has(Extra::AnyCase);
        Ok(Some(Draft {
            host: None,
            on_default_domain: self.value(Field::DefaultDomain, cell::flag)?.unwrap_or_else(|| {
                let has_domains = self.layout.column(Field::Domain).is_some();
                format == Format::Shlink
                    && has_domains
                    && short_link::names_no_domain(self.text(Field::Domain))
            }),
            code: None,
            origin: self.value(Field::Origin, cell::word)?.unwrap_or(if any_case {
                Origin::Chosen
            } else {
                Origin::Imported
            }),
            url,
            created_at,
            updated_at,
            title: match self.text(Field::Title) {
                "" => None,
                "NULL" | "\\N" if format == Format::Yourls => None,
                title => Some(title.into()),
            },
            tags: cell::tags(self.text(Field::Tags), format),
            disabled: status == Status::Closed || (status == Status::OutOfTime && !closes_itself()),
            protected: self.has_password(),
            starts_at,
            expires_at,
            max_clicks,
            used_clicks,
            fallback_url: self.value(Field::FallbackUrl, |text| self.destination(text))?,
            redirect_status: self.redirect_status()?,
            forward_query: self.value(Field::ForwardQuery, cell::flag)?.unwrap_or(true),
            forward_path: self.value(Field::ForwardPath, cell::flag)?.unwrap_or(self.layout.is_golink),
            rules: self.rules()?,
            imported_clicks,
            lost_routing: !matches!(self.value(Field::Routing, cell::flag), Ok(None | Some(false))),
            newest_wins: format == Format::Bitly,
            repeated: false,
        }))
    }

    fn main_destination(&self, text: &str) -> Result<Destination, String> {
        if !self.layout.is_golink {
            return self.destination(text);
        }
        // That is what forwarding the path does.
        let text = text.strip_suffix("{{.Path}}").filter(|rest| rest.ends_with('/')).unwrap_or(text);
        if text.contains("{{") {
            return Err("Firn cannot fill in golink's templates; write a plain URL".into());
        }
        self.destination(text)
    }

    /// The total, and how much of the limit is used. The total is worth less than the link, unless the limit
    /// depends on it.
    fn clicks(&self, max_clicks: Option<u64>, remarks: &mut Remarks) -> Result<(u64, u64), String> {
        let used = self.value(Field::UsedClicks, cell::count)?;
        let decides = max_clicks.is_some() && used.is_none();
        let total = match self
            .layout
            .column(Field::Clicks)
            .map_or(Ok(None), |column| self.value_at(column, decides, cell::count))
        {
            Err(_) if !decides => {
                remarks.uncounted(self.text(Field::Clicks), self.line);
                0
            }
            total => total?.unwrap_or(0),
        };
        Ok((total, used.unwrap_or(total).min(max_clicks.unwrap_or(0))))
    }
}

/// Zero is no limit.
fn limit(text: &str) -> Result<u64, &'static str> {
    if matches!(text.to_lowercase().as_str(), "unlimited" | "no limit" | "∞") {
        Ok(0)
    } else {
        cell::count(text)
    }
}
