//! Turns dates into instants, and works out from a whole file whether its day or its month comes first.

use firn_core::UnixMillis;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::spelling::{self, Day, Spelled};
use crate::Format;
use crate::error::excerpt;
use crate::{DateOrder, FileError, Zone};

const EXPECTED: &str = "expected a date from 1970 on, such as 2026-03-14 or 2026-03-14T09:30:00Z";

pub(super) struct Dates {
    order: Option<DateOrder>,
    zone: TimeZone,
    /// The first date that can only be read this way, and its line.
    day_first: Option<String>,
    month_first: Option<String>,
    /// The first that can be read both ways, where no custom says which.
    unclear: Option<String>,
    /// Whether the date that was read last named no zone.
    pub was_local: bool,
}

impl Dates {
    pub(super) fn new(order: Option<DateOrder>, zone: &Zone) -> Self {
        Self {
            order,
            zone: zone.0.clone(),
            day_first: None,
            month_first: None,
            unclear: None,
            was_local: false,
        }
    }

    /// `None` for the zeros that databases write for no date.
    pub(super) fn read(
        &mut self,
        text: &str,
        line: u64,
        format: Format,
    ) -> Result<Option<UnixMillis>, &'static str> {
        self.was_local = false;
        if text.starts_with("0000-00-00") || text.bytes().all(|byte| byte == b'0' || byte == b'.') {
            return Ok(None);
        }
        let instant = match spelling::read(&super::cell::narrow(text)).ok_or(EXPECTED)? {
            Spelled::Instant(instant) => instant,
            Spelled::Civil { day, time, offset } => {
                let (year, month, day) = match day {
                    Day::Known(year, month, day) => (year, month, day),
                    Day::Either { first, second, year, dotted } => {
                        let custom = if dotted { Some(DateOrder::Dmy) } else { None };
                        let custom = custom.or((format == Format::Bitly).then_some(DateOrder::Mdy));
                        match self
                            .order_of(first, second, custom, || format!("{} in line {line}", excerpt(text)))
                        {
                            DateOrder::Dmy => (year, second, first),
                            DateOrder::Mdy => (year, first, second),
                        }
                    }
                };
                self.was_local = offset.is_none();
                let civil =
                    Date::new(year, month, day).map_err(|_| "there is no such day")?.to_datetime(time);
                let instant =
                    offset.map_or_else(|| self.zone.to_timestamp(civil), |offset| offset.to_timestamp(civil));
                instant.map_err(|_| EXPECTED)?
            }
        };
        if instant < Timestamp::UNIX_EPOCH { Err(EXPECTED) } else { Ok(Some(instant.into())) }
    }

    fn order_of(
        &mut self,
        first: i8,
        second: i8,
        custom: Option<DateOrder>,
        place: impl Fn() -> String,
    ) -> DateOrder {
        if let Some(order) = self.order {
            return order;
        }
        let (evidence, order) = match (first, second, custom) {
            (13..=31, 1..=12, _) => (&mut self.day_first, DateOrder::Dmy),
            (1..=12, 13..=31, _) => (&mut self.month_first, DateOrder::Mdy),
            (1..=12, 1..=12, None) if first != second => (&mut self.unclear, DateOrder::Mdy),
            _ => return custom.unwrap_or(DateOrder::Mdy),
        };
        evidence.get_or_insert_with(place);
        order
    }

    /// The order that all the dates read so far are in.
    pub(super) fn decide(self) -> Result<Option<DateOrder>, FileError> {
        let doubt = match (self.day_first, self.month_first, self.unclear) {
            (None, None, None) => return Ok(self.order),
            (Some(_), None, _) => return Ok(Some(DateOrder::Dmy)),
            (None, Some(_), _) => return Ok(Some(DateOrder::Mdy)),
            (Some(day), Some(month), _) => format!("{day} has the day first, and {month} the month"),
            (None, None, Some(date)) => format!("the date {date} may have the day or the month first"),
        };
        Err(FileError::unclear(
            "date_order",
            format!("{doubt}; choose with --date-order dmy or --date-order mdy"),
        ))
    }
}
