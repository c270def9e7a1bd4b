//! Conversions: what visitors did after a click, such as signing up or paying.

pub mod money;
pub mod rate;
mod token;

use serde::{Deserialize, Serialize};

pub use self::money::Money;
pub use self::token::{ClickToken, TOKEN_PARAMETER, TokenKey};
use crate::{Domain, Id, UnixMillis, Workspace};

/// The types of Stripe's events that Firn reads.
pub const STRIPE_EVENTS: [&str; 5] = [
    "checkout.session.completed",
    "checkout.session.async_payment_succeeded",
    "invoice.paid",
    "invoice_payment.paid",
    "charge.refunded",
];

/// The click that a conversion counts for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attribution {
    pub link: Id,
    pub domain: Domain,
    pub clicked_at: UnixMillis,
    /// Tells apart a link's clicks within a millisecond.
    pub serial: u32,
    /// As reports show it.
    pub variant: String,
}

/// Its serde form is stored, so fields are only ever added, with defaults.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversion {
    /// A digest of the workspace and the external ID.
    pub id: String,
    pub workspace: Workspace,
    pub external_id: String,
    pub name: String,
    pub click: Attribution,
    pub created_at: UnixMillis,
    pub money: Option<Money>,
    /// Together they are no more than `money`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refunds: Vec<Refund>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refund {
    pub external_id: String,
    pub amount: u64,
    pub created_at: UnixMillis,
}

impl Conversion {
    pub fn refunded(&self) -> u64 {
        self.refunds.iter().fold(0, |sum, refund| sum.saturating_add(refund.amount))
    }

    /// What can still be refunded.
    pub fn amount_left(&self) -> u64 {
        self.money.as_ref().map_or(0, |money| money.amount.saturating_sub(self.refunded()))
    }
}
