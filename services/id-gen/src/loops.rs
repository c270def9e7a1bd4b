//! Follows a destination through this server's own links and domains, to see whether it comes back.

use std::collections::{HashMap, HashSet};

use firn_core::domain::DomainRecord;
use firn_core::link::Origin;
use firn_core::visit::{Reading, location, readings};
use firn_core::{Destination, Domain, Link, LinkKey};
use firn_store::StoreError;
use firn_store::links::LinkStore;

use crate::destinations::Destinations;
use crate::error::{Fault, Invalid};

/// A browser gives up after 20 redirects.
const MAX_STEPS: usize = 50;
/// Stands for a code that no link has.
const UNKNOWN_CODE: &str = "%00";

/// What answers a visit.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Stop {
    /// With whether it is by its template.
    Link(LinkKey, bool),
    Root(Domain),
    NotFound(Domain),
}

/// A destination, and whether only some visitors are sent there.
type Hop = (Destination, bool);

/// The server as it will be once these links, or this domain, are stored.
pub(crate) struct Loops<'a> {
    pub store: &'a (dyn LinkStore + 'static),
    pub destinations: &'a Destinations,
    pub links: HashMap<LinkKey, &'a Link>,
    pub domain: Option<&'a DomainRecord>,
}

impl Loops<'_> {
    pub async fn of_link(&self, link: &Link) -> Result<Option<Invalid>, StoreError> {
        for (field, hop) in hops(link) {
            if self.comes_back(Stop::Link(link.key(), field == "template"), hop).await? {
                return Ok(Some(circle(field)));
            }
        }
        Ok(None)
    }

    pub async fn of_domain(&self, record: &DomainRecord) -> Result<Option<Invalid>, StoreError> {
        let root = ("root_url", Stop::Root(record.domain.clone()), record.root_url.clone());
        let not_found =
            ("not_found_url", Stop::NotFound(record.domain.clone()), not_found(record, UNKNOWN_CODE));
        for (field, stop, target) in [root, not_found] {
            if let Some(target) = target
                && self.comes_back(stop, (target, false)).await?
            {
                return Ok(Some(circle(field.into())));
            }
        }
        Ok(None)
    }

    /// Two conditions on one way round may exclude each other, as when two links pass visitors on by language. So
    /// only a way with at most one counts.
    async fn comes_back(&self, start: Stop, first: Hop) -> Result<bool, StoreError> {
        let (mut ahead, mut seen) = (vec![first], HashSet::new());
        for _ in 0..MAX_STEPS {
            let Some((destination, was_conditional)) = ahead.pop() else { break };
            let Some((stop, hops)) = self.visit(&destination).await? else { continue };
            if stop == start {
                return Ok(true);
            }
            if seen.insert((stop, was_conditional)) {
                let hops =
                    hops.into_iter().filter(|&(_, is_conditional)| !(is_conditional && was_conditional));
                ahead.extend(hops.map(|(next, is_conditional)| (next, is_conditional || was_conditional)));
            }
        }
        Ok(false)
    }

    /// `None` if it leaves this server.
    async fn visit(&self, destination: &Destination) -> Result<Option<(Stop, Vec<Hop>)>, StoreError> {
        let directory = &self.destinations.directory;
        let on_new = || {
            self.domain.and_then(|new| {
                Some((new.domain.clone(), self.destinations.path_on(&new.domain, destination)?))
            })
        };
        let Some((domain, path)) = directory.place_of(destination).or_else(on_new) else { return Ok(None) };
        let record = match (self.domain.filter(|new| new.domain == domain), &domain) {
            (Some(new), _) => new.clone(),
            (None, Domain::Named(name)) => {
                directory.snapshot().domains.get(name).cloned().unwrap_or_default()
            }
            (None, Domain::Default) => directory.snapshot().default_domain.clone(),
        };
        if record.removed || firn_core::code::RESERVED.contains(&path.split('/').next().unwrap_or_default()) {
            return Ok(None);
        }
        let (stop, target) = if path.is_empty() {
            (Stop::Root(domain), record.root_url)
        } else if let Some((link, has_more)) = self.link_at(&domain, &path).await? {
            let by_template = has_more && link.template.is_some();
            let taken = hops(&link)
                .into_iter()
                .filter(|(field, _)| field != if by_template { "url" } else { "template" });
            return Ok(Some((Stop::Link(link.key(), by_template), taken.map(|(_, hop)| hop).collect())));
        } else {
            (Stop::NotFound(domain), not_found(&record, &path))
        };
        Ok(Some((stop, target.map(|target| (target, false)).into_iter().collect())))
    }

    /// With whether the path goes on below its code.
    async fn link_at(&self, domain: &Domain, path: &str) -> Result<Option<(Link, bool)>, StoreError> {
        for Reading { code, in_any_case, rest } in readings(path).collect::<Vec<_>>() {
            let key = LinkKey { domain: domain.clone(), code };
            let found = if in_any_case {
                let folded = key.code.folded();
                let is_like = |(own, link): &(&LinkKey, &&Link)| {
                    (link.origin == Origin::Chosen || own.code != link.code)
                        && own.domain == *domain
                        && own.code.folded() == folded
                };
                match self.links.iter().find(is_like) {
                    Some((_, &link)) => Some(link.clone()),
                    None => self.store.find_like(domain, &key.code).await?.pop(),
                }
            } else {
                match self.links.get(&key) {
                    Some(&link) => Some(link.clone()),
                    None => self.store.find(&key).await?,
                }
            };
            if let Some(link) = found.filter(|link| rest.is_none() || link.takes_paths()) {
                return Ok(Some((link, rest.is_some_and(|rest| !rest.is_empty()))));
            }
        }
        Ok(None)
    }
}

/// With the field that holds each. A page before the link ends a loop, and a query on the way round may.
fn hops(link: &Link) -> Vec<(String, Hop)> {
    if link.deleted
        || link.password_hash.is_some()
        || link.confirm
        || link.rules.iter().any(|rule| !rule.when.query.is_empty())
    {
        return Vec::new();
    }
    let hop = |(field, url): (String, &Destination)| {
        let is_conditional = !matches!(&*field, "url" | "template") || !link.rules.is_empty();
        (field, (url.clone(), is_conditional))
    };
    link.named_destinations().map(hop).collect()
}

fn not_found(record: &DomainRecord, path: &str) -> Option<Destination> {
    let url = location::compose(
        record.not_found_url.as_ref()?,
        if record.forward_not_found { path } else { "" },
        "",
    );
    Destination::parse(&url, &[]).ok()
}

fn circle(field: String) -> Invalid {
    Invalid::new(field, "this would send visitors round in a circle").because(Fault::Loop)
}
