//! The operations on conversions. Each can be repeated.

mod attribution;
mod input;
pub(crate) mod stripe;

use std::time::Duration;

use firn_access::{Action, Actor, Denied, Resource};
use firn_core::conversion::{Attribution, Conversion, Refund};
use firn_core::webhook::EventType;
use firn_core::{Link, UnixMillis};
use firn_runtime::Context;
use firn_store::conversions::digest;
use firn_store::registry::{Registry, Stored};
use firn_store::webhooks::{Announced, Change};
use firn_store::{StoreError, Swap};

use self::input::{Amount, Occurrence};
pub(crate) use self::input::{NewConversion, Report};

const USUAL_WINDOW: Duration = Duration::from_secs(90 * 24 * 3600);
const MAX_REFUNDS: usize = 100;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Analytics")]
#[non_exhaustive]
pub struct ConversionSettings {
    /// How long after a click its token can be reported with a conversion
    #[arg(long, value_name = "DURATION", default_value = "90d", value_parser = firn_runtime::settings::duration)]
    pub conversion_window: Duration,
}

impl Default for ConversionSettings {
    fn default() -> Self {
        Self { conversion_window: USUAL_WINDOW }
    }
}

pub(crate) struct Conversions {
    context: Context,
    window: Duration,
}

pub(crate) struct Recorded {
    pub conversion: Conversion,
    /// Its link, unless that was purged.
    pub link: Option<Link>,
    pub is_new: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ConversionError {
    #[error("{1}")]
    Invalid(&'static str, String),
    #[error("this is no token of a link in this workspace; send the value of `firn_click` as it came")]
    Forged,
    #[error("its click was at {0}, which is longer ago than --conversion-window allows")]
    Outdated(UnixMillis),
    #[error("no click is known for this customer; send `click` with their first conversion")]
    UnknownCustomer,
    #[error("no sale has this external ID")]
    UnknownSale,
    #[error(transparent)]
    Denied(#[from] Denied),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Conversions {
    pub fn new(context: &Context, settings: &ConversionSettings) -> Self {
        Self { context: context.clone(), window: settings.conversion_window }
    }

    pub async fn record(&self, actor: &Actor, report: Report) -> Result<Recorded, ConversionError> {
        actor.may(Action::ReportConversions, Resource::Any)?;
        let (conversion, is_new) = match report {
            Report::Occurrence(occurrence) => self.add(actor, occurrence).await?,
            Report::Refund { external_id, of, amount } => {
                self.refund(actor, external_id, &of, amount).await?
            }
        };
        // For a repeat too, since the first try may have ended here.
        self.registry()
            .list_conversion(&conversion)
            .await
            .map_err(|error| StoreError::Unknown(error.into()))?;
        Ok(Recorded { link: self.link_of(&conversion.click).await?, conversion, is_new })
    }

    async fn add(&self, actor: &Actor, new: Occurrence) -> Result<(Conversion, bool), ConversionError> {
        let (id, token) =
            (digest(actor.workspace(), &new.external_id), self.verify(actor, new.click.as_deref()).await?);
        loop {
            if let Some(stored) = self.stored(actor, &id).await? {
                return Ok((stored.record, false));
            }
            let conversion = Conversion {
                id: id.clone(),
                workspace: actor.workspace().clone(),
                external_id: new.external_id.clone(),
                name: new.name.clone(),
                click: self.attribute(actor, token.clone(), new.customer.as_deref()).await?,
                created_at: UnixMillis::now(),
                money: new.money.clone(),
                refunds: Vec::new(),
            };
            if self.write(None, &conversion).await? == Swap::Done {
                return Ok((conversion, true));
            }
        }
    }

    async fn refund(
        &self,
        actor: &Actor,
        external_id: String,
        of: &str,
        amount: Amount,
    ) -> Result<(Conversion, bool), ConversionError> {
        loop {
            let sale = self
                .stored(actor, &digest(actor.workspace(), of))
                .await?
                .filter(|sale| sale.record.money.is_some());
            let Stored { record: mut sale, revision } = sale.ok_or(ConversionError::UnknownSale)?;
            if sale.refunds.iter().any(|refund| refund.external_id == external_id) {
                return Ok((sale, false));
            }
            let Some(amount) = amount.of(&sale)? else { return Ok((sale, false)) };
            if sale.refunds.len() >= MAX_REFUNDS {
                return Err(ConversionError::Invalid(
                    "refund_of",
                    format!("a sale has at most {MAX_REFUNDS} refunds"),
                ));
            }
            sale.refunds.push(Refund {
                external_id: external_id.clone(),
                amount,
                created_at: UnixMillis::now(),
            });
            if self.write(Some(revision), &sale).await? == Swap::Done {
                return Ok((sale, true));
            }
        }
    }

    /// With its event for webhooks.
    async fn write(&self, revision: Option<i64>, conversion: &Conversion) -> Result<Swap, StoreError> {
        let (event, at) = match conversion.refunds.last() {
            None => (EventType::ConversionCreated, conversion.created_at),
            Some(refund) => (EventType::ConversionRefunded, refund.created_at),
        };
        let link =
            self.link_of(&conversion.click).await?.filter(|link| link.workspace == conversion.workspace);
        let tags = link.map(|link| link.tags).unwrap_or_default();
        let announced =
            || vec![Announced { event, at, change: Change::Converted(conversion.clone().into()), tags }];
        self.registry().announce(&conversion.workspace, announced).await?;
        self.registry().put(revision, conversion).await
    }

    async fn stored(&self, actor: &Actor, id: &str) -> Result<Option<Stored<Conversion>>, ConversionError> {
        let stored = self.registry().get::<Conversion>(id).await?;
        stored.iter().try_for_each(|stored| self.admit(actor, &stored.record.click))?;
        Ok(stored)
    }

    fn admit(&self, actor: &Actor, click: &Attribution) -> Result<(), Denied> {
        self.context.directory.may(actor, Action::ReportConversions, &click.domain)
    }

    async fn link_of(&self, click: &Attribution) -> Result<Option<Link>, StoreError> {
        self.context.store.links.get_by_id(click.link).await
    }

    fn registry(&self) -> &Registry {
        &self.context.store.registry
    }
}
