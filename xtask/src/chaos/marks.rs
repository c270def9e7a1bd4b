//! Each visit names a referrer of its own, and is looked for among the single clicks. So a click that is counted twice
//! cannot hide behind one that is lost, or behind the requests that got no answer.

use anyhow::{Context, Result, ensure};
use firn_testbed::{Answer, Api};
use reqwest::Method;

use super::ledger::{Fate, Tally};

const HOST_END: &str = ".visit.example";

pub fn header(mark: usize) -> String {
    format!("Referer: https://{mark}{HOST_END}/\r\n")
}

/// What became of one link's visits.
#[derive(Debug, Default, PartialEq)]
pub struct Audit {
    pub clicks: u64,
    /// Answered, and not counted.
    pub lost: u64,
    /// Clicks beyond the first of their visit, and those of no visit.
    pub surplus: u64,
}

pub async fn audit(api: &Api, link: &Tally) -> Result<Audit> {
    // Before the clicks are read, since a visit that is answered later need not be among them.
    let fates = link.visits.lock().clone();
    let path = format!("/stats/clicks?format=csv&code={}", link.code);
    let answer = Answer::try_to(api.request(Method::GET, &path)).await?;
    ensure!(answer.status == 200, "the single clicks answered {} {}", answer.status, answer.text);
    let mut rows = answer.text.lines().map(|line| line.split(','));
    let column = rows.next().and_then(|mut names| names.position(|name| name == "referrer"));
    let column = column.context("the single clicks have no referrer")?;
    Ok(compare(&fates, rows.map(|mut cells| cells.nth(column)?.strip_suffix(HOST_END)?.parse().ok())))
}

fn compare(fates: &[Fate], marks: impl Iterator<Item = Option<usize>>) -> Audit {
    let (mut audit, mut is_counted) = (Audit::default(), vec![false; fates.len()]);
    for mark in marks {
        let is_first =
            mark.and_then(|mark| is_counted.get_mut(mark)).is_some_and(|seen| !std::mem::replace(seen, true));
        audit.clicks += 1;
        audit.surplus += u64::from(!is_first);
    }
    audit.lost =
        fates.iter().zip(is_counted).filter(|&(&fate, seen)| fate == Fate::Answered && !seen).count() as u64;
    audit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_count_is_seen_beside_a_loss_and_requests_in_doubt() {
        let fates = [Fate::Answered, Fate::Answered, Fate::InDoubt, Fate::InDoubt];
        let audit = |marks: &[usize]| compare(&fates, marks.iter().copied().map(Some));
        assert_eq!(audit(&[1, 0, 3]), Audit { clicks: 3, lost: 0, surplus: 0 });
        assert_eq!(audit(&[0, 0]), Audit { clicks: 2, lost: 1, surplus: 1 });
        assert_eq!(audit(&[0, 1, 2, 2, 9]), Audit { clicks: 5, lost: 0, surplus: 2 });
    }
}
