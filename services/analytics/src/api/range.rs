//! The range of time that a request asks about.

use std::ops::Range;

use firn_api::Problem;
use firn_core::UnixMillis;
use firn_core::stats::Quarter;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;
use utoipa::IntoParams;

use super::given;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct When {
    /// Included: an RFC 3339 time, or a date in `tz`. A report rounds it down to 15 minutes. Without it, the first click.
    #[param(example = "2026-10-01")]
    from: Option<String>,
    /// Excluded: an RFC 3339 time, or a date in `tz`. A report rounds it up to 15 minutes. Without it, now.
    #[param(example = "2026-11-01")]
    to: Option<String>,
    /// An IANA time zone. Without it, UTC.
    #[param(example = "Europe/Berlin")]
    tz: Option<String>,
}

pub(super) struct Span {
    pub zone: TimeZone,
    pub from: Option<Quarter>,
    pub to: Option<Quarter>,
    /// Before they were rounded. Single clicks are cut at these.
    pub exact: (Option<UnixMillis>, Option<UnixMillis>),
}

impl When {
    pub fn span(&self) -> Result<Span, Problem> {
        let zone = given(&self.tz).map_or(Ok(TimeZone::UTC), zone)?;
        let time = |field, text| given(text).map(|text| instant(field, text, &zone)).transpose();
        let (from, to) = (time("from", &self.from)?, time("to", &self.to)?);
        if from.zip(to).is_some_and(|(from, to)| from > to) {
            return Err(Problem::invalid("from", "the range is reversed: `from` is after `to`")
                .with_code("reversed_range"));
        }
        Ok(Span { from: from.map(Quarter::of), to: to.map(Quarter::at_or_after), exact: (from, to), zone })
    }
}

impl Span {
    pub fn range(&self) -> Range<Quarter> {
        self.from.unwrap_or(Quarter::ALL.start)..self.to.unwrap_or(Quarter::ALL.end)
    }
}

fn zone(name: &str) -> Result<TimeZone, Problem> {
    // A + that is not escaped arrives as a space, here and in a time's offset.
    TimeZone::get(&name.replace(' ', "+")).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        let cause = format!("{name:?} is not a time zone; expected an IANA name such as Europe/Berlin");
        Problem::invalid("tz", cause).with_code("unknown_zone")
    })
}

fn instant(field: &str, text: &str, zone: &TimeZone) -> Result<UnixMillis, Problem> {
    let with_plus = text.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}"));
    let exact = text.parse::<Timestamp>().ok().or_else(|| with_plus?.parse().ok());
    let time = exact.or_else(|| zone.to_timestamp(text.parse::<DateTime>().ok()?).ok());
    time.map(UnixMillis::from).ok_or_else(|| {
        Problem::invalid(field, "expected a date such as 2026-10-15, or a time such as 2026-10-15T09:30:00Z")
    })
}
