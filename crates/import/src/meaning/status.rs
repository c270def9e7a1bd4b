//! Whether a row's link was open. What was closed stays closed, and a row that leaves it in doubt is rejected.

use firn_core::link::RedirectStatus;

use super::cell;
use super::cells::Row;
use crate::extra::Extra;
use crate::field::plain;
use crate::{Field, Format};

/// The later one wins, where columns disagree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Open,
    /// Not yet, or no longer. The link's own dates or limit may say so too.
    OutOfTime,
    Closed,
    Deleted,
}

impl Row<'_> {
    pub(super) fn status(&self) -> Result<Status, String> {
        let format = self.layout.format;
        let when = |is: Option<bool>, status| if is == Some(true) { status } else { Status::Open };
        let mut status = when(self.value(Field::Deleted, cell::flag)?, Status::Deleted)
            .max(when(self.value(Field::Disabled, cell::flag)?, Status::Closed));
        if let Some(column) = self.layout.column(Field::Status) {
            let unknown = "this does not say whether the link is open; write active or disabled, or leave the column out with --column status=";
            let read = |text: &str| named(text, format).ok_or(unknown);
            status = status.max(self.value_at(column, true, read)?.unwrap_or(Status::Open));
        }
        let flag = |text: &str| {
            cell::flag(text).map_err(|_| "expected true or false; --column status= leaves this column out")
        };
        for &(extra, column) in &self.layout.extras {
            let text = self.text_at(column);
            status = status.max(match extra {
                Extra::Active => {
                    when(self.value_at(column, true, flag)?.map(|is_active| !is_active), Status::Closed)
                }
                Extra::Closed => when(self.value_at(column, true, flag)?, Status::Closed),
                Extra::ClosedAt => when(Some(!cell::is_blank(text)), Status::Closed),
                Extra::State => named(text, format).unwrap_or(Status::Open),
                _ => Status::Open,
            });
        }
        Ok(status)
    }

    /// Lists of redirects keep it under `status`.
    pub(super) fn redirect_status(&self) -> Result<RedirectStatus, String> {
        let read = |text: &str| RedirectStatus::try_from(u16::try_from(cell::count(text)?).unwrap_or(0));
        Ok(self
            .value(Field::RedirectStatus, read)?
            .or_else(|| read(self.text(Field::Status)).ok())
            .unwrap_or_default())
    }

    pub(super) fn has_password(&self) -> bool {
        let Some(column) = self.layout.column(Field::Password) else { return false };
        let text = self.text_at(column);
        // JSON has a `false` and a `null` of its own, and Dub gives the password itself. So there `no` is a password.
        let is_the_password = !self.in_table || self.layout.format == Format::Dub;
        if is_the_password && plain(&self.layout.headings[column]) == "password" {
            return !text.is_empty();
        }
        cell::is_unknown(text) || !(cell::is_blank(text) || cell::flag(text) == Ok(false))
    }
}

fn named(text: &str, format: Format) -> Option<Status> {
    Some(match text.to_lowercase().as_str() {
        "active" | "enabled" | "live" | "ok" | "open" | "published" | "public" | "valid" => Status::Open,
        "200" | "301" | "302" | "307" | "308" => Status::Open,
        // These products only take such a link off their lists.
        "archived" | "hidden" if matches!(format, Format::Bitly | Format::Dub | Format::ShortIo) => {
            Status::Open
        }
        "expired" | "scheduled" | "spent" => Status::OutOfTime,
        "disabled" | "inactive" | "deactivated" | "paused" | "banned" | "blocked" | "suspended"
        | "closed" => Status::Closed,
        "archived" | "hidden" | "draft" | "ended" | "revoked" | "404" | "410" => Status::Closed,
        "deleted" | "removed" | "trashed" => Status::Deleted,
        other => cell::flag(other).ok().map(|is_open| if is_open { Status::Open } else { Status::Closed })?,
    })
}
