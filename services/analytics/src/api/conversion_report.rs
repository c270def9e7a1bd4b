//! The part of a report that is about conversions. Each is dated by its click.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use firn_access::Actor;
use firn_api::Problem;
use firn_core::conversion::Money;
use firn_core::conversion::rate::{self, Rate};
use firn_core::rule::Conditions;
use firn_core::stats::{Dimension, Point, Share};
use firn_core::{Code, Id, Link, UnixMillis};
use firn_store::clicks::{Question, Subject};
use firn_store::conversions::{Listed, Whose};
use serde::Serialize;
use utoipa::ToSchema;

use super::Reports;
use super::question::may_read;

const LINKS_NAMED: usize = 20;

#[derive(Default, Serialize, ToSchema)]
pub(super) struct Converted {
    /// By name. Only `variant` can filter conversions, so with any other filter this and the next two are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    conversions: Option<Vec<ConversionCount>>,
    /// By currency, after refunds.
    #[serde(skip_serializing_if = "Option::is_none")]
    revenue: Option<Vec<Money>>,
    /// Only if there are conversions, or the link tracks them.
    #[serde(skip_serializing_if = "Option::is_none")]
    conversion_details: Option<ConversionDetails>,
}

#[derive(Serialize, ToSchema)]
struct ConversionCount {
    name: String,
    count: u64,
}

#[derive(Serialize, ToSchema)]
struct ConversionDetails {
    /// The clicks that led to at least one conversion.
    converted_clicks: u64,
    /// Their part of all clicks, from 0 to 1.
    rate: f64,
    refunds: Vec<Money>,
    /// For the points of the report's series that have any.
    series: Vec<ConversionPoint>,
    /// The 20 with the most conversions. Empty for one link, and in a shared report.
    links: Vec<ConvertingLink>,
    variants: Vec<ConvertingVariant>,
    /// Only for a link whose rules split its visitors by percent.
    #[schema(required)]
    split: Option<SplitTest>,
}

#[derive(Serialize, ToSchema)]
struct ConversionPoint {
    start: UnixMillis,
    conversions: Vec<ConversionCount>,
    revenue: Vec<Money>,
}

#[derive(Serialize, ToSchema)]
struct ConvertingLink {
    domain: String,
    code: Code,
    conversions: Vec<ConversionCount>,
    revenue: Vec<Money>,
}

#[derive(Serialize, ToSchema)]
struct ConvertingVariant {
    name: String,
    clicks: u64,
    converted_clicks: u64,
    rate: f64,
    /// With `high`, the rate's 95% interval.
    low: f64,
    high: f64,
    conversions: Vec<ConversionCount>,
    revenue: Vec<Money>,
}

#[derive(Serialize, ToSchema)]
struct SplitTest {
    /// The names of the variants that share the same visitors.
    sides: Vec<String>,
    /// Whether the clicks are divided as the rules say. If not, the range holds clicks from before the test.
    is_even: bool,
    /// Only once its interval lies above every other side's, each side has 100 clicks, and the split is even.
    #[schema(required)]
    winner: Option<String>,
}

#[derive(Default)]
struct Sum {
    names: BTreeMap<String, u64>,
    /// By currency: what was paid, and what was given back.
    money: BTreeMap<String, (u64, u64)>,
    converted_clicks: u64,
}

impl Sum {
    fn add(&mut self, listed: &Listed, is_new_click: bool) {
        if let Some(name) = &listed.name {
            *self.names.entry(name.clone()).or_default() += 1;
        }
        if let Some(Money { currency, amount }) = &listed.money {
            let (paid, refunded) = self.money.entry(currency.clone()).or_default();
            let sum = if listed.name.is_some() { paid } else { refunded };
            *sum = sum.saturating_add(*amount);
        }
        self.converted_clicks += u64::from(is_new_click);
    }

    /// The commonest first.
    fn conversions(&self) -> Vec<ConversionCount> {
        let mut counts: Vec<_> =
            self.names.iter().map(|(name, &count)| ConversionCount { name: name.clone(), count }).collect();
        counts.sort_by_key(|own| Reverse(own.count));
        counts
    }

    fn amounts(&self, of: fn(u64, u64) -> u64) -> Vec<Money> {
        let money = |(currency, &(paid, refunded)): (&String, _)| Money {
            currency: currency.clone(),
            amount: of(paid, refunded),
        };
        self.money.iter().map(money).collect()
    }

    fn revenue(&self) -> Vec<Money> {
        self.amounts(u64::saturating_sub)
    }
}

#[derive(Default)]
struct Sums {
    all: Sum,
    by_point: BTreeMap<usize, Sum>,
    by_link: HashMap<Id, Sum>,
    by_variant: BTreeMap<String, Sum>,
}

impl Reports {
    /// `link` is the question's, if it is about one. `series` and `variants` are those of its clicks.
    pub(super) async fn converted(
        &self,
        actor: &Actor,
        question: &Question,
        link: Option<Link>,
        series: &[Point],
        variants: &[Share],
    ) -> Result<Converted, Problem> {
        let can_filter = question.filter.0.iter().all(|(dimension, _)| *dimension == Dimension::Variant);
        if !can_filter || actor.share().is_some_and(|share| !share.conversions) {
            return Ok(Converted::default());
        }
        let mut sums = self.add_up(actor, question, link.as_ref(), series).await?;
        let (conversions, revenue) = (Some(sums.all.conversions()), Some(sums.all.revenue()));
        if sums.all.names.is_empty() && link.as_ref().is_none_or(|link| !link.track_conversions) {
            return Ok(Converted { conversions, revenue, conversion_details: None });
        }
        let sides = link.as_ref().map(sides_of).unwrap_or_default();
        let names = variants.iter().map(|share| &share.value).chain(sides.iter().map(|(name, _)| name));
        names.for_each(|name| _ = sums.by_variant.entry(name.clone()).or_default());
        let clicks_of =
            |name: &str| variants.iter().find(|share| share.value == name).map_or(0, |share| share.clicks);
        let rate_of = |name: &str| Rate::of(sums.by_variant[name].converted_clicks, clicks_of(name));
        let variant = |(name, sum): (&String, &Sum)| {
            let (Rate { clicks, rate, low, high }, converted_clicks) = (rate_of(name), sum.converted_clicks);
            let (conversions, revenue) = (sum.conversions(), sum.revenue());
            ConvertingVariant {
                name: name.clone(),
                clicks,
                converted_clicks,
                rate,
                low,
                high,
                conversions,
                revenue,
            }
        };
        let point = |(&number, sum): (&usize, &Sum)| {
            Some(ConversionPoint {
                start: series.get(number)?.start,
                conversions: sum.conversions(),
                revenue: sum.revenue(),
            })
        };
        let names_links = link.is_none() && actor.share().is_none();
        let details = ConversionDetails {
            converted_clicks: sums.all.converted_clicks,
            rate: Rate::of(sums.all.converted_clicks, variants.iter().map(|share| share.clicks).sum()).rate,
            refunds: sums
                .all
                .amounts(|_, refunded| refunded)
                .into_iter()
                .filter(|money| money.amount > 0)
                .collect(),
            series: sums.by_point.iter().filter_map(point).collect(),
            links: if names_links { self.best_links(actor, &sums.by_link).await? } else { Vec::new() },
            variants: sums.by_variant.iter().map(variant).collect(),
            split: (sides.len() > 1 && question.filter.is_empty()).then(|| split_test(sides, rate_of)),
        };
        Ok(Converted { conversions, revenue, conversion_details: Some(details) })
    }

    async fn add_up(
        &self,
        actor: &Actor,
        question: &Question,
        link: Option<&Link>,
        series: &[Point],
    ) -> Result<Sums, Problem> {
        let (workspace, mut sums, mut clicks) = (actor.workspace(), Sums::default(), HashSet::new());
        let (mut links, mut domains) = (HashSet::<&Id>::new(), HashSet::<&_>::new());
        let add = |listed: Listed| {
            // Only now, since most workspaces have no conversion.
            match &question.subject {
                Subject::Links(ids) if links.is_empty() => links.extend(ids),
                Subject::Domains(Some(parts)) if domains.is_empty() => domains.extend(parts),
                _ => {}
            }
            let click = &listed.click;
            let is_about = links.contains(&click.link) || domains.contains(&workspace.part_of(&click.domain));
            if is_about && question.filter.0.iter().all(|(_, variant)| *variant == click.variant) {
                let is_new = clicks.insert((click.link, click.clicked_at, click.serial));
                let point = series.partition_point(|point| point.start <= click.clicked_at).saturating_sub(1);
                let (of_point, of_link) =
                    (sums.by_point.entry(point).or_default(), sums.by_link.entry(click.link).or_default());
                for sum in [
                    &mut sums.all,
                    of_point,
                    of_link,
                    sums.by_variant.entry(click.variant.clone()).or_default(),
                ] {
                    sum.add(&listed, is_new);
                }
            }
        };
        let whose = link.map_or(Whose::Workspace(workspace), |link| Whose::Link(workspace, link.id));
        let range = question.range.start.start()..question.range.end.start();
        self.context.store.registry.each_conversion(whose, range, add).await?;
        Ok(sums)
    }

    async fn best_links(
        &self,
        actor: &Actor,
        sums: &HashMap<Id, Sum>,
    ) -> Result<Vec<ConvertingLink>, Problem> {
        let rank = |id: &Id| (Reverse(sums[id].names.values().sum::<u64>()), *id);
        let mut ids: Vec<_> = sums.keys().copied().collect();
        ids.sort_by_cached_key(rank);
        let mut links = self.context.store.links.get_by_ids(&ids[..ids.len().min(LINKS_NAMED)]).await?;
        links.retain(|link| may_read(actor, link));
        links.sort_by_cached_key(|link| rank(&link.id));
        let view = |link: Link| ConvertingLink {
            domain: self.context.directory.domain_name(&link.domain).into(),
            conversions: sums[&link.id].conversions(),
            revenue: sums[&link.id].revenue(),
            code: link.shown_code().clone(),
        };
        Ok(links.into_iter().map(view).collect())
    }
}

/// The variants among which chance decides, each with its share. A rule for other visitors, such as those of one
/// country, is no side.
fn sides_of(link: &Link) -> Vec<(String, f64)> {
    let Some(first) = link.rules.iter().position(|rule| rule.percent.is_some_and(|percent| percent < 100))
    else {
        return Vec::new();
    };
    let (when, mut left, mut sides) = (&link.rules[first].when, 1.0, Vec::new());
    let alike = link.rules[first..].iter().take_while(|rule| rule.when == *when);
    for rule in alike.clone() {
        let share = left * f64::from(rule.percent.unwrap_or(100)) / 100.0;
        sides.push((Dimension::Variant.literal(&rule.name).into_owned(), share));
        left -= share;
    }
    if *when == Conditions::default() && first + alike.count() == link.rules.len() {
        sides.push((Dimension::Variant.blank().into(), left));
    }
    sides.retain(|(_, share)| *share > 0.0);
    sides
}

fn split_test(sides: Vec<(String, f64)>, rate_of: impl Fn(&str) -> Rate) -> SplitTest {
    let (sides, shares): (Vec<_>, Vec<_>) = sides.into_iter().unzip();
    let rates: Vec<_> = sides.iter().map(|name| rate_of(name)).collect();
    let is_even = rate::is_split_as(&rates, &shares);
    SplitTest {
        winner: rate::winner(&rates).filter(|_| is_even).map(|side| sides[side].clone()),
        sides,
        is_even,
    }
}
