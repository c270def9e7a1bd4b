//! What the reading of a file's rows assumed, for its report.

use firn_core::UnixMillis;

use super::dates::Dates;
use crate::error::excerpt;
use crate::{DateOrder, Field, Format, Zone};

#[derive(Default)]
pub(super) struct Remarks {
    /// The first date that names no zone in each column of dates, and its line.
    local_dates: Vec<(Field, String, u64)>,
    uncounted: u64,
    first_uncounted: Option<String>,
}

impl Remarks {
    pub(super) fn local_date(&mut self, field: Field, text: &str, line: u64) {
        if field != Field::UpdatedAt && self.local_dates.iter().all(|(seen, ..)| *seen != field) {
            self.local_dates.push((field, text.into(), line));
        }
    }

    pub(super) fn uncounted(&mut self, text: &str, line: u64) {
        self.uncounted += 1;
        self.first_uncounted.get_or_insert_with(|| format!("{} in line {line}", excerpt(text)));
    }

    /// `order` is the one that the whole file showed.
    pub(super) fn notes(self, format: Format, order: Option<DateOrder>, zone: &Zone) -> Vec<String> {
        let shown =
            |time: UnixMillis| zone.0.to_datetime(time.timestamp()).strftime("%-d %B %Y, %H:%M").to_string();
        let dates = self.local_dates.iter().filter_map(|(field, text, line)| {
            let time = Dates::new(order, zone).read(text, *line, format).ok()??;
            let what = match field {
                Field::StartsAt => "start",
                Field::ExpiresAt => "expiry",
                _ => "date",
            };
            Some(format!("the {what} {} in line {line} is {}", excerpt(text), shown(time)))
        });
        let (dates, zone) = (dates.collect::<Vec<_>>().join("; "), zone.0.iana_name().unwrap_or("UTC"));
        let dates = (!dates.is_empty()).then(|| {
            format!("Dates that name no zone were read in {zone}: {dates}. --timezone changes that.")
        });
        let uncounted = self.first_uncounted.map(|first| match self.uncounted {
            1 => format!("1 row comes with no click count, since {first} is not a whole number."),
            rows => format!("{rows} rows come with no click count, since theirs is not a whole number. The first is {first}."),
        });
        dates.into_iter().chain(uncounted).collect()
    }
}
