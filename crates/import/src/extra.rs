//! Columns that add to a field, and are known by their heading alone.

use firn_core::platform::Os;

use crate::Field;

/// The first column of a file of rows that were left out.
pub const PROBLEM_HEADING: &str = "import_problem";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
    /// A flag that is false for a closed link.
    Active,
    /// A flag that is true for one.
    Closed,
    /// A time, for a link that was closed.
    ClosedAt,
    /// Like a status, unless it holds something else, such as a part of a country.
    State,
    /// Where Dub sends the visitors of one system or country.
    System(Os),
    Country(&'static str),
    /// A JSON object of countries and destinations.
    Countries,
    /// The old server matched the code in any letter case.
    AnyCase,
    /// A flag, as Firn exports it. Another product's tokens would not work here.
    TrackConversions,
    Note,
    Template,
    Confirm,
    Aliases,
    PreviewTitle,
    PreviewDescription,
    PreviewImage,
    Problem,
}

impl Extra {
    pub(crate) fn headed(plain: &str) -> Option<Self> {
        Some(match plain.strip_prefix("is").unwrap_or(plain) {
            "active" | "enabled" | "live" => Self::Active,
            "inactive" | "disabled" | "banned" | "expired" | "paused" | "blocked" | "suspended" => {
                Self::Closed
            }
            "disabledat" | "deletedat" | "bannedat" => Self::ClosedAt,
            "state" | "linkstatus" => Self::State,
            "ios" | "iosurl" => Self::System(Os::Ios),
            "android" | "androidurl" => Self::System(Os::Android),
            "geo" => Self::Countries,
            "anycase" => Self::AnyCase,
            "trackconversions" => Self::TrackConversions,
            "note" => Self::Note,
            "template" => Self::Template,
            "confirm" => Self::Confirm,
            "aliases" => Self::Aliases,
            "previewtitle" => Self::PreviewTitle,
            "previewdescription" => Self::PreviewDescription,
            "previewimage" => Self::PreviewImage,
            "importproblem" => Self::Problem,
            other => Self::Country(firn_core::country::code(other.strip_prefix("geo")?.as_bytes())?),
        })
    }

    /// A report lists the column under this field, and leaving the field out leaves the column out.
    pub(crate) fn field(self) -> Option<Field> {
        match self {
            Self::Active | Self::Closed | Self::ClosedAt | Self::State => Some(Field::Status),
            Self::System(_) | Self::Country(_) | Self::Countries => Some(Field::Rules),
            _ => None,
        }
    }
}
