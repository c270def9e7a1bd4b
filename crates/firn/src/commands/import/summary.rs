//! An import's report, for people.

use firn_import::report::RowResult;

use super::Outcome;
use crate::output::{change, count, harmless};

pub(super) fn problem(row: &RowResult) -> String {
    // Where a JSON file is all one line, only the row tells its links apart.
    let place = if row.row > row.line {
        format!("line {}, row {}", row.line, row.row)
    } else {
        format!("line {}", row.line)
    };
    let old = row.old.as_ref().map(|old| format!(" ({old})")).unwrap_or_default();
    harmless(&format!(
        "{place}{old}: {}: {}",
        row.outcome.as_str(),
        row.reason.as_deref().unwrap_or_default()
    ))
}

pub(super) fn of(Outcome { report, updates, verification }: &Outcome) -> String {
    let format = serde_json::json!(report.format);
    let columns: Vec<_> =
        report.columns.iter().map(|(field, heading)| format!("{}={heading}", field.name())).collect();
    let domains: Vec<_> = report.new_domains.iter().map(ToString::to_string).collect();
    let (updated, updates) = updates.as_ref().map_or((0, &[][..]), |all| (all.updated, &all.updates));
    let outcomes = [
        (updated, if report.dry_run { "to update" } else { "updated" }),
        (report.existing - updated, "here already"),
        (report.skipped, "skipped"),
        (report.conflicts, "in conflict"),
        (report.rejected, "rejected"),
    ];
    let created =
        format!("{} {}", count(report.created), if report.dry_run { "to create" } else { "created" });
    let others = outcomes
        .into_iter()
        .filter(|(links, _)| *links > 0)
        .map(|(links, what)| format!("{} {what}", count(links)));
    let mut facts = vec![
        ("Format", format.as_str().unwrap_or_default().to_owned()),
        ("Columns", columns.join(", ")),
        ("Not read", report.ignored_columns.join(", ")),
        ("Rows", count(report.rows)),
        ("Links", [created].into_iter().chain(others).collect::<Vec<_>>().join(", ")),
        ("New domains", domains.join(", ")),
    ];
    for update in updates {
        facts.extend(
            update.changes.iter().map(|one| ("Update", format!("{} {}", update.short_url, change(one)))),
        );
    }
    facts.extend(
        (updated > updates.len() as u64)
            .then(|| ("Update", format!("and {} more links", count(updated - updates.len() as u64)))),
    );
    facts.extend(report.notes.iter().map(|note| ("Note", note.clone())));
    if let Some(verification) = verification {
        facts.extend(verification.mismatches.iter().map(|mismatch| ("Wrong", mismatch.to_string())));
        let [right, wrong, other] =
            [verification.right, verification.wrong, verification.not_checked].map(count);
        facts.push((
            "Verified",
            format!("{right} right, {wrong} wrong, {other} not checked (inactive, limited or with rules)"),
        ));
    }
    facts.extend(report.dry_run.then(|| ("Dry run", "nothing was changed".into())));
    let lines = facts
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!("{name:13}{}", harmless(text)));
    lines.collect::<Vec<_>>().join("\n")
}
