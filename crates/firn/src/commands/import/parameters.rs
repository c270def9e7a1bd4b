//! The flags that go to the server as they are.

use serde::Serialize;

#[derive(clap::Args, Serialize)]
pub(super) struct Parameters {
    /// Report what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Change the links that are here already, in the fields that the file has columns for
    #[arg(long)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub update: bool,

    /// Move every row to this domain
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,

    /// Whether 01/02/2026 has the day or the month first [default: as the file's other dates show]
    #[arg(long, value_name = "ORDER", value_parser = ["dmy", "mdy"])]
    date_order: Option<String>,

    /// The zone of times that name none, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", visible_alias = "tz")]
    timezone: Option<String>,

    /// The encoding of text with no byte-order mark [default: UTF-8, or else Windows-1252]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// What parts the columns [default: as the header shows]
    #[arg(long, value_name = "NAME", value_parser = ["comma", "semicolon", "tab", "pipe", "none"])]
    delimiter: Option<String>,

    /// A workbook's sheet [default: the first that holds links]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// Read a row that has more cells than the header, and drop those at its end
    #[arg(long)]
    ignore_extra_cells: bool,
}
