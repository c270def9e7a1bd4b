//! Text for CSV files, which people open in spreadsheets.

use std::borrow::Cow;

/// Visitors and users choose such texts, and a spreadsheet would run one that begins as a formula does.
pub fn no_formula(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_risky = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_risky { format!("'{text}").into() } else { text }
}
