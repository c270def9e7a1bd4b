//! Asks destinations whether they still exist, if the operator has turned that on. A dead one is only marked.

mod sweep;

use std::sync::Arc;
use std::time::Duration;

use firn_access::{Action, Actor, Resource, Turns};
use firn_core::link::{DeadDestination, State};
use firn_core::{Destination, Link, UnixMillis};
use firn_outbound::{Outbound, OutboundError, OutboundSettings};
use firn_runtime::settings;
use futures_util::{StreamExt, stream};
use serde::Serialize;
use utoipa::ToSchema;

use crate::links::{LinkError, LinkName, Links};

static CHECKS: Turns = Turns::new("checks of destinations", 8, 2, Duration::from_secs(30));
const REQUESTS_AT_ONCE: usize = 4;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Calls to other hosts")]
#[non_exhaustive]
pub struct CheckSettings {
    /// Ask every link's destinations this often, such as 7d, and mark those that are gone [default: never]
    #[arg(long, value_name = "INTERVAL", value_parser = interval)]
    pub check_destinations: Option<Duration>,
}

pub(crate) struct DeadLinks {
    links: Arc<Links>,
    outbound: Outbound,
    interval: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CheckError {
    #[error("this server fetches no destination; an operator turns that on with --check-destinations")]
    Off,
    #[error(
        "a link with a password, a click limit or a button is never checked, as a request could use up its destination"
    )]
    Exempt,
    #[error(transparent)]
    Link(#[from] LinkError),
}

#[derive(Clone, Serialize, ToSchema)]
#[schema(as = DestinationCheck)]
pub(crate) struct Finding {
    url: Destination,
    outcome: Outcome,
    /// `null` if no answer came.
    #[schema(required)]
    status: Option<u16>,
    /// In words.
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = DestinationOutcome)]
enum Outcome {
    Alive,
    Dead,
    /// Many live sites refuse programs, so a refusal says nothing.
    Unknown,
}

impl DeadLinks {
    pub fn new(links: Arc<Links>, settings: &CheckSettings, outbound: &OutboundSettings) -> Self {
        Self { links, outbound: Outbound::new(outbound), interval: settings.check_destinations }
    }

    pub async fn check(&self, actor: &Actor, name: LinkName<'_>) -> Result<Vec<Finding>, CheckError> {
        let link = self.links.get(actor, name).await?;
        actor.may(Action::WriteLinks, Resource::Link(&link)).map_err(LinkError::from)?;
        self.interval.ok_or(CheckError::Off)?;
        if is_exempt(&link) {
            return Err(CheckError::Exempt);
        }
        let _turn = CHECKS.take(actor.id()).await.map_err(LinkError::from)?;
        let asked: Vec<_> = self.askable(&link).into_iter().map(|url| self.ask(url)).collect();
        let findings: Vec<_> = stream::iter(asked).buffered(REQUESTS_AT_ONCE).collect().await;
        self.mark(actor, &link, &findings).await?;
        Ok(findings)
    }

    /// A template is no address, and a request to one of Firn's own links would count as a visit.
    fn askable(&self, link: &Link) -> Vec<Destination> {
        let mut urls = Vec::new();
        for (field, url) in link.named_destinations() {
            let is_a_page = url.to_url().is_some_and(|url| matches!(url.scheme(), "http" | "https"));
            let directory = &self.links.directory;
            let is_off_limits =
                directory.place_of(url).is_some() || directory.snapshot().blocker_of(url).is_some();
            if field != "template" && is_a_page && !is_off_limits && !urls.contains(url) {
                urls.push(url.clone());
            }
        }
        urls
    }

    async fn ask(&self, url: Destination) -> Finding {
        let answer = match url.to_url() {
            Some(address) => self.outbound.status_of(&address).await,
            None => Err(OutboundError::Failed("it is no URL".into())),
        };
        let outcome = match answer {
            Ok(404 | 410) | Err(OutboundError::NoSuchHost(_)) => Outcome::Dead,
            Ok(..400) => Outcome::Alive,
            _ => Outcome::Unknown,
        };
        let detail =
            answer.as_ref().map_or_else(ToString::to_string, |status| format!("it answers {status}"));
        Finding { url, outcome, status: answer.ok(), detail }
    }

    /// It writes only if a destination has died or come back.
    async fn mark(&self, actor: &Actor, link: &Link, findings: &[Finding]) -> Result<(), LinkError> {
        let mark = |link: &mut Link| {
            for Finding { url, outcome, status, .. } in findings {
                let marked = link.dead_destinations.iter().position(|dead| dead.url == *url);
                match (outcome, marked) {
                    (Outcome::Dead, None) => {
                        link.dead_destinations.push(DeadDestination {
                            url: url.clone(),
                            status: *status,
                            since: UnixMillis::now(),
                        });
                    }
                    (Outcome::Alive, Some(at)) => drop(link.dead_destinations.remove(at)),
                    _ => {}
                }
            }
            Ok(())
        };
        let mut copy = link.clone();
        mark(&mut copy)?;
        if copy == *link { Ok(()) } else { self.links.change(actor, &link.key(), mark).await.map(drop) }
    }
}

fn is_exempt(link: &Link) -> bool {
    link.password_hash.is_some() || link.max_clicks.is_some() || link.confirm
}

/// The destination of a link that has not begun may not exist yet.
fn is_due(link: &Link) -> bool {
    !is_exempt(link) && link.state(UnixMillis::now(), 0) == State::Active
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    Some(settings::duration(text)?)
        .filter(|interval| interval.as_secs() > 0)
        .ok_or("expected at least 1s, such as 7d")
}
