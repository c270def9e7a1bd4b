//! What must hold of a backup's parts, so that a restore that has begun can end, and serves nothing harmful.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};

use firn_clicks::BackupCheck;
use firn_core::destination::NEVER_ALLOWED;
use firn_core::{Destination, Link};

use super::BackupError;
use super::format::{Part, damaged};
use crate::registry::Record;
use crate::webhooks::Waiting;
use crate::workers::IdState;

/// Room for any name that Firn accepts. CQL refuses an empty key, and a very long one.
const MAX_NAME_BYTES: usize = 1000;
/// Several times what Firn's own hashes ask for: KiB of memory, passes and lanes.
const MAX_HASH_COSTS: [(&str, u64); 3] = [("m", 128 << 10), ("t", 16), ("p", 16)];

/// Several times what an outbox gains before its webhook is turned off.
const MAX_EPOCHS: u64 = 1 << 20;

const COSTLY_HASH: &str = "has a password hash that would take too much memory or time to check";

#[derive(Default)]
pub(super) struct Check {
    /// Digests of what must be unique, which take less memory than the names do.
    seen: HashSet<[u64; 2]>,
    hashers: [RandomState; 2],
    statistics: BackupCheck,
    ids: Option<IdState>,
}

impl Check {
    pub(super) fn part(&mut self, part: Part<'_>) -> Result<(), BackupError> {
        match part {
            Part::Link(saved) => self.link(saved.link.value()),
            Part::Domain(domain) => {
                let domain = domain.value();
                self.record(domain)?;
                let mut targets = domain.root_url.iter().chain(&domain.not_found_url);
                targets
                    .try_for_each(check_url)
                    .map_err(|cause| damaged(format!("the domain {:?} {cause}", domain.name())))
            }
            Part::Key(key) => self.record(key.value()),
            Part::BlockedHost(host) => self.record(host.value()),
            Part::BlockList(part) => self.record(part.value()),
            Part::Tag(tag) => self.record(tag.value()),
            Part::Workspace(workspace) => self.record(workspace.value()),
            Part::Person(person) if !person.value().password_hash.as_deref().is_none_or(is_affordable) => {
                Err(damaged(format!("the person {} {COSTLY_HASH}", person.value().id)))
            }
            Part::Person(person) => self.record(person.value()),
            Part::Login(login) => self.record(login.value()),
            Part::Member(member) => self.record(member.value()),
            Part::Invitation(invitation) => self.record(invitation.value()),
            Part::MovedLink(moved) => self.record(moved.value()),
            Part::KeyUse(used) => self.record(used.value()),
            Part::SigningSecret(secret) => self.record(secret.value()),
            Part::Share(share) if !share.value().password_hash.as_deref().is_none_or(is_affordable) => {
                Err(damaged(format!("the shared report {} {COSTLY_HASH}", share.value().id)))
            }
            Part::Share(share) => self.record(share.value()),
            Part::Image(image) => self.record(image.value()),
            Part::SheetRow(row) => self.record(row.value()),
            Part::Conversion(conversion) => self.record(conversion.value()),
            Part::Customer(customer) => self.record(customer.value()),
            Part::Payment(payment) => self.record(payment.value()),
            Part::StripeSecret(secret) => self.record(secret.value()),
            Part::Webhook(webhook) => self.record(webhook.value()),
            Part::WebhookProgress(progress) => {
                let progress = progress.value();
                match progress.open_epoch.checked_sub(progress.first_epoch) {
                    Some(..=MAX_EPOCHS) if progress.open_epoch < 1 << 47 => self.record(progress),
                    _ => Err(damaged(format!(
                        "the outbox of the webhook {} is out of order",
                        progress.webhook
                    ))),
                }
            }
            Part::WaitingEvent(row) => {
                let is_event = serde_json::from_str::<Waiting>(&row.body).is_ok();
                (is_event && row.group.starts_with("outbox/") && is_name(&row.group) && is_name(&row.name))
                    .then_some(())
                    .ok_or_else(|| damaged("an event that waits for a webhook cannot be read"))
            }
            Part::PurgedVersions(versions) => self.record(versions.value()),
            Part::Audit(entry) => is_name(entry.value().workspace.as_str())
                .then_some(())
                .ok_or_else(|| damaged("an entry of the audit log names no workspace")),
            Part::Statistics(chunk) => self.statistics.chunk(&chunk).map_err(damaged),
            Part::Ids(state) => {
                self.ids.replace(state).map_or(Ok(()), |_| Err(damaged("it has two ID states")))
            }
            Part::End(_) => Ok(()),
        }
    }

    pub(super) fn finish(self) -> Result<IdState, BackupError> {
        self.statistics.finish().map_err(damaged)?;
        self.ids.ok_or_else(|| damaged("it has no ID state"))
    }

    fn link(&mut self, link: &Link) -> Result<(), BackupError> {
        let (domain, code) = (link.domain.as_stored(), link.code.as_str());
        let mut names =
            [domain, code, link.workspace.as_str()].into_iter().chain(link.tags.iter().map(String::as_str));
        let checked = if !self.is_new((domain, code)) {
            Err("comes twice".into())
        } else if !self.is_new(link.id) {
            Err(format!("has the ID of another link, {}", link.id))
        } else if !names.all(is_name) {
            Err("has a domain, a code, a workspace or a tag that is empty or too long".into())
        } else if !link.password_hash.as_deref().is_none_or(is_affordable) {
            Err(COSTLY_HASH.into())
        } else {
            link.destinations().chain(&link.preview.image).try_for_each(check_url)
        };
        checked.map_err(|cause| damaged(format!("the link {code:?} {cause}")))
    }

    fn record<T: Record>(&mut self, record: &T) -> Result<(), BackupError> {
        let (kind, name) = (T::KIND, record.name());
        if !is_name(&name) {
            return Err(damaged(format!("the name of a {kind} is empty or too long")));
        }
        self.is_new([kind, &name])
            .then_some(())
            .ok_or_else(|| damaged(format!("the {kind} {name:?} comes twice")))
    }

    fn is_new(&mut self, value: impl Hash) -> bool {
        self.seen.insert(self.hashers.each_ref().map(|hasher| hasher.hash_one(&value)))
    }
}

fn is_name(text: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&text.len())
}

/// Any scheme that an operator could have allowed will do, since the settings are not in a backup.
fn check_url(destination: &Destination) -> Result<(), String> {
    let fits_a_header = destination.as_str().bytes().all(|byte| matches!(byte, b' '..=b'~'));
    match destination.to_url().filter(|_| fits_a_header) {
        Some(url) if NEVER_ALLOWED.contains(&url.scheme()) => {
            Err(format!("leads to a URL whose scheme {:?} is never allowed", url.scheme()))
        }
        Some(_) => Ok(()),
        None => Err("leads to something that is not a URL".into()),
    }
}

/// A hash in PHC form names its own costs, like `m=19456,t=2,p=1`.
fn is_affordable(hash: &str) -> bool {
    hash.split(['$', ',']).filter_map(|field| field.split_once('=')).all(|(name, value)| {
        let limit = MAX_HASH_COSTS.iter().find(|(cost, _)| *cost == name);
        limit.is_none_or(|&(_, limit)| value.parse().is_ok_and(|value: u64| value <= limit))
    })
}
