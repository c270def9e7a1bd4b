//! A report's conversions, for people.

use firn_core::conversion::Money;
use serde_json::Value;

use crate::output::{cell, count, harmless, table};

/// Empty if the report has none.
pub(super) fn section(report: &Value) -> String {
    let details = &report["conversion_details"];
    if details.is_null() {
        return String::new();
    }
    let named =
        items(&report["conversions"]).iter().map(|own| vec![cell(&own["name"]), number(&own["count"])]);
    let sums = [
        ("Rate", percent(&details["rate"])),
        ("Revenue", money(&report["revenue"])),
        ("Refunded", money(&details["refunds"])),
    ];
    let sums =
        sums.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| vec![name.into(), text]);
    let mut parts = vec![String::new(), table(&["CONVERSIONS", ""], named.chain(sums))];
    if items(&details["variants"]).len() > 1 {
        let row = |variant: &Value| {
            let interval = format!("{} to {}", percent(&variant["low"]), percent(&variant["high"]));
            let [clicks, converted] = ["clicks", "converted_clicks"].map(|name| number(&variant[name]));
            vec![
                cell(&variant["name"]),
                clicks,
                converted,
                percent(&variant["rate"]),
                interval,
                money(&variant["revenue"]),
            ]
        };
        let headings = ["VARIANT", "CLICKS", "CONVERTED", "RATE", "95% INTERVAL", "REVENUE"];
        parts.push(table(&headings, items(&details["variants"]).iter().map(row)));
    }
    parts.extend(details.get("split").filter(|split| !split.is_null()).map(|split| {
        match split["winner"].as_str() {
            Some(winner) => format!("{} converts best.", harmless(winner)),
            None if split["is_even"] == true => "No winner yet: the difference could be chance.".into(),
            None => {
                "No winner: the clicks are not divided as the rules say. Use --from to begin with the test."
                    .into()
            }
        }
    }));
    parts.join("\n\n")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> String {
    count(value.as_u64().unwrap_or(0))
}

fn percent(rate: &Value) -> String {
    format!("{:.1}%", rate.as_f64().unwrap_or(0.0) * 100.0)
}

fn money(list: &Value) -> String {
    let amounts = items(list).iter().filter_map(|money| serde_json::from_value::<Money>(money.clone()).ok());
    amounts.map(|money| money.to_string()).collect::<Vec<_>>().join(", ")
}
