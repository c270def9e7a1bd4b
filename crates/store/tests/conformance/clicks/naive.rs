//! Made-up clicks, and the answers that counting them one by one gives.

use std::collections::{BTreeMap, BTreeSet};

use firn_core::stats::{self, Block, Click, DIMENSIONS, Dimension, Filter, Interval, Kind, Quarter};
use firn_core::{Domain, Id, UnixMillis};
use firn_store::clicks::{Batch, ClickStore, Question, Ranked, Subject};
use jiff::tz::TimeZone;
use rand::RngExt;
use rand::rngs::StdRng;

/// 1 February 2025. Europe's clocks change on 30 March, and America's on 9 March.
pub const START: UnixMillis = UnixMillis(1_738_368_000_000);
pub const DAY: i64 = 86_400_000;
pub const DAYS: i64 = 70;
const LINKS: u64 = 40;
const ZONES: [&str; 4] = ["UTC", "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"];

#[derive(Debug, Clone)]
pub struct Made {
    pub at: UnixMillis,
    pub link: Id,
    pub bot: bool,
    pub visitor: Option<u64>,
    pub values: [&'static str; DIMENSIONS],
}

pub fn domain_of(link: Id) -> Domain {
    Domain::from_stored(["", "a.example", "b.example"][link.get() as usize % 3])
}

pub fn click(link: u64, at: UnixMillis) -> Made {
    Made { at, link: Id::from_bits(link), bot: false, visitor: Some(at.0 as u64), values: [""; DIMENSIONS] }
}

fn value(random: &mut StdRng) -> &'static str {
    ["", "", "a", "b", "ü"][random.random_range(0..5)]
}

/// They lie within a minute, a day or some days, since runs differ by that.
pub fn random_clicks(random: &mut StdRng, around: i64) -> Vec<Made> {
    let spread = [60_000, 60_000, DAY / 2, DAY / 2, 3 * DAY][random.random_range(0..5)];
    let make = |random: &mut StdRng| {
        let at = UnixMillis(START.0 + (around + random.random_range(0..spread)) % (DAYS * DAY));
        let (link, visitor) = (
            1 + random.random_range(0..LINKS).min(random.random_range(0..LINKS)),
            random.random_range(0..12),
        );
        Made {
            bot: random.random_bool(0.1),
            visitor: (visitor > 0).then_some((at.0 / DAY * 100 + visitor) as u64),
            values: std::array::from_fn(|_| value(random)),
            ..click(link, at)
        }
    };
    (0..random.random_range(1..150)).map(|_| make(random)).collect()
}

pub fn batch(id: u128, clicks: &[Made]) -> Batch {
    let mut block = Block::default();
    for &Made { at, link, bot, visitor, values } in clicks {
        block.push(&Click { at, link, domain: &domain_of(link), bot, visitor, values });
    }
    Batch { id, clicks: block, remember_until: UnixMillis(UnixMillis::now().0 + DAY) }
}

pub fn random_question(random: &mut StdRng) -> Question {
    let link = |random: &mut StdRng| Id::from_bits(random.random_range(1..=LINKS + 1));
    let subject = match random.random_range(0..4) {
        0 => Subject::Domains(None),
        1 => Subject::Domains(Some(vec![domain_of(link(random)), domain_of(link(random))])),
        2 => Subject::Links(vec![link(random)]),
        _ => Subject::Links((0..random.random_range(0..15)).map(|_| link(random)).collect()),
    };
    let mut ends = [(); 2].map(|()| {
        let grain = [1, Quarter::PER_DAY][random.random_range(0..2)];
        Quarter(
            Quarter::of(UnixMillis(START.0 + random.random_range(-DAY..(DAYS + 1) * DAY))).0 / grain * grain,
        )
    });
    ends.sort();
    let range = if random.random_bool(0.2) { Quarter::ALL } else { ends[0]..ends[1] };
    let condition = |random: &mut StdRng| {
        let dimension = Dimension::ALL[random.random_range(0..DIMENSIONS)];
        (dimension, shown(dimension, value(random)).to_owned())
    };
    let filter = Filter((0..[0, 0, 0, 1, 2][random.random_range(0..5)]).map(|_| condition(random)).collect());
    Question { subject, range, filter }
}

fn shown(dimension: Dimension, value: &'static str) -> &'static str {
    if value.is_empty() { dimension.blank() } else { value }
}

fn is_about(question: &Question, click: &Made) -> bool {
    let is_subject = match &question.subject {
        Subject::Domains(domains) => {
            domains.as_ref().is_none_or(|domains| domains.contains(&domain_of(click.link)))
        }
        Subject::Links(links) => links.contains(&click.link),
    };
    is_subject
        && (question.range.start.start()..question.range.end.start()).contains(&click.at)
        && question
            .filter
            .0
            .iter()
            .all(|(dimension, value)| shown(*dimension, click.values[*dimension as usize]) == value)
}

fn counted<K: Ord>(keys: impl Iterator<Item = K>) -> BTreeMap<K, u64> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

/// Checks the report, the ranking and the single clicks.
pub async fn check(store: &dyn ClickStore, all: &[Made], question: &Question, random: &mut StdRng) {
    let clicks: Vec<_> = all.iter().filter(|click| is_about(question, click)).collect();
    let people = || clicks.iter().filter(|click| !click.bot);
    let mut report = store.report(question.clone()).await.unwrap();
    let visitors = people().filter_map(|click| click.visitor).collect::<BTreeSet<_>>().len();
    let expected = [people().count(), clicks.len() - people().count(), visitors].map(|count| count as u64);
    assert_eq!([report.clicks, report.bots, report.rollup.visitors()], expected, "{question:?}");
    for dimension in Dimension::ALL {
        let shares = report.rollup.breakdown(dimension, report.clicks, 1000);
        let found: BTreeMap<_, _> = shares.iter().map(|share| (share.value.as_str(), share.clicks)).collect();
        let expected = counted(people().map(|click| shown(dimension, click.values[dimension as usize])));
        assert_eq!(found, expected, "{dimension:?} of {question:?}");
    }

    let zone = TimeZone::get(ZONES[random.random_range(0..ZONES.len())]).unwrap();
    let intervals = [
        (Interval::Hour, "%F %H"),
        (Interval::Day, "%F"),
        (Interval::Week, "%G %V"),
        (Interval::Month, "%Y %m"),
    ];
    let (interval, format) = intervals[random.random_range(0..4)];
    let label = |time: UnixMillis| {
        // The offset tells apart the two hours that the clocks show alike.
        let offset = (interval == Interval::Hour).then(|| zone.to_offset(time.timestamp()));
        format!("{} {offset:?}", zone.to_datetime(time.timestamp()).strftime(format))
    };
    let whole = Quarter::of(START)..Quarter::of(UnixMillis(START.0 + DAYS * DAY));
    let series = stats::series(whole, interval, &zone, &report.by_quarter).unwrap();
    let found: BTreeMap<_, _> = series
        .iter()
        .filter(|point| point.clicks > 0)
        .map(|point| (label(point.start), point.clicks))
        .collect();
    assert_eq!(
        found,
        counted(people().map(|click| label(click.at))),
        "{interval:?} in {zone:?} of {question:?}"
    );

    let (everyone, by_people) =
        (counted(clicks.iter().map(|click| click.link)), counted(people().map(|click| click.link)));
    let ranked = |(link, all): (Id, u64)| {
        let clicks = by_people.get(&link).copied().unwrap_or(0);
        Ranked { link, clicks, bots: all - clicks }
    };
    let mut ranking: Vec<_> = everyone.into_iter().map(ranked).collect();
    ranking.sort_by_key(|ranked| std::cmp::Reverse(ranked.clicks));
    let mut found = store.ranking(question.clone(), None, 5).await.unwrap();
    let after = found.last().map(|last| (last.clicks, last.link));
    found.extend(store.ranking(question.clone(), after, 100).await.unwrap());
    assert_eq!(found, ranking, "{question:?}");

    let mut newest: Vec<_> = clicks.iter().map(|click| (click.at, click.link, click.bot)).collect();
    newest.sort_by(|a, b| b.cmp(a));
    let (mut found, mut after) = (Vec::new(), None);
    for _ in 0..2 {
        let page = store.singles(question.clone(), None, after, 20).await.unwrap();
        after = page.rows.last().map(|row| (row.at, row.link, row.serial));
        found.extend(page.rows.iter().map(|row| (row.at, row.link, row.kind == Kind::Bot)));
    }
    assert_eq!(found, newest[..newest.len().min(40)], "{question:?}");
}
