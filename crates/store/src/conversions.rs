//! Conversions. Each is a record under its external ID, which makes a repeat harmless. For reports they are also listed
//! by the time of their click, once for their link and once for their workspace.

use std::ops::Range;

use firn_core::conversion::{Attribution, Conversion, Money};
use firn_core::{Id, UnixMillis, Workspace};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::groups::GroupedRow;
use crate::registry::{Record, Registry};

/// A group holds the conversions of about 12 days' clicks.
const PERIOD_BITS: u32 = 30;

/// What stands for a caller's own ID of something. It is stored, so it can never change.
pub fn digest(workspace: &Workspace, id: &str) -> String {
    hex::encode(&Sha256::new().chain_update(format!("{workspace}/")).chain_update(id).finalize()[..16])
}

impl Record for Conversion {
    const KIND: &'static str = "conversion/";
    fn name(&self) -> String {
        self.id.clone()
    }
}

/// The click that brought a customer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Customer {
    /// A [`digest`] of their ID.
    pub id: String,
    pub click: Attribution,
}

impl Record for Customer {
    const KIND: &'static str = "customer/";
    fn name(&self) -> String {
        self.id.clone()
    }
}

/// Stripe names a sale by its invoice, and its refunds by its payment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Payment {
    /// A [`digest`] of the payment's ID.
    pub id: String,
    pub external_id: String,
}

impl Record for Payment {
    const KIND: &'static str = "payment/";
    fn name(&self) -> String {
        self.id.clone()
    }
}

/// Checks the signatures of a workspace's events from Stripe.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StripeSecret {
    pub workspace: Workspace,
    pub secret: String,
}

impl Record for StripeSecret {
    const KIND: &'static str = "stripe_secret";
    fn name(&self) -> String {
        self.workspace.to_string()
    }
}

/// A conversion or a refund, as a report reads it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub click: Attribution,
    /// `None` for a refund.
    pub name: Option<String>,
    pub money: Option<Money>,
}

#[derive(Clone, Copy)]
pub enum Whose<'a> {
    /// What a link earned in another workspace stays there.
    Link(&'a Workspace, Id),
    Workspace(&'a Workspace),
}

impl Whose<'_> {
    /// It lists the periods that have a group.
    fn group(self) -> String {
        match self {
            Self::Link(workspace, id) => format!("conversions/link/{workspace}/{id}"),
            Self::Workspace(name) => format!("conversions/workspace/{name}"),
        }
    }
}

/// As text that sorts like the number.
fn position(number: i64) -> String {
    format!("{:012x}", number.clamp(0, (1 << 48) - 1))
}

impl Registry {
    /// Lists a stored conversion and its refunds for reports. It can be repeated.
    pub async fn list_conversion(&self, conversion: &Conversion) -> Result<()> {
        let Conversion { id, click, money, .. } = conversion;
        let own = Listed { click: click.clone(), name: Some(conversion.name.clone()), money: money.clone() };
        let refunds = conversion.refunds.iter().map(|refund| Listed {
            name: None,
            money: money.clone().map(|money| Money { amount: refund.amount, ..money }),
            ..own.clone()
        });
        let all: Vec<_> = [own.clone()].into_iter().chain(refunds).collect();
        let (period, mut rows) = (position(click.clicked_at.0 >> PERIOD_BITS), Vec::new());
        for whose in [Whose::Link(&conversion.workspace, click.link), Whose::Workspace(&conversion.workspace)]
            .map(Whose::group)
        {
            for (number, listed) in all.iter().enumerate() {
                let name = format!("{}/{id}/{number}", position(click.clicked_at.0));
                rows.push(GroupedRow::new(format!("{whose}/{period}"), name, listed)?);
            }
            rows.push(GroupedRow::new(whose, &period, &())?);
        }
        self.groups.put(rows).await
    }

    /// Visits those whose click lies in `range`, as far as this region has them. The oldest click comes first.
    pub async fn each_conversion(
        &self,
        whose: Whose<'_>,
        range: Range<UnixMillis>,
        mut visit: impl FnMut(Listed) + Send,
    ) -> Result<()> {
        let (groups, whose, mut periods) = (&self.nearby_groups, whose.group(), Vec::new());
        let wanted = position(range.start.0 >> PERIOD_BITS)..=position(range.end.0 >> PERIOD_BITS);
        let note = |period: &str, _: &str| {
            periods.extend(Some(period.to_owned()).filter(|period| wanted.contains(period)));
            true
        };
        groups.each(&whose, "", note).await?;
        let (start, end, mut fault) = (position(range.start.0), position(range.end.0), None);
        for period in periods {
            let read = |name: &str, body: &str| {
                name < end.as_str()
                    && serde_json::from_str(body).map(&mut visit).map_err(|error| fault = Some(error)).is_ok()
            };
            groups.each(&format!("{whose}/{period}"), &start, read).await?;
        }
        fault.map_or(Ok(()), |error| Err(error.into()))
    }
}
