//! What a caller reports, and its checks.

use firn_core::conversion::money::{self, MAX_AMOUNT};
use firn_core::conversion::{Conversion, Money};
use serde::Deserialize;
use utoipa::ToSchema;

use super::ConversionError::{self, Invalid};

const MAX_NAME_CHARS: usize = 100;
const MAX_ID_CHARS: usize = 255;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewConversion {
    /// The value of `firn_click`. A known `customer` can stand for it.
    click: Option<String>,
    /// What happened. A refund needs none.
    #[schema(examples("signup"))]
    name: Option<String>,
    /// Your own ID of this conversion or refund, such as an order's number. A repeat changes nothing.
    external_id: String,
    /// In minor units, such as cents. For a refund, the default is all that is left.
    amount: Option<i64>,
    /// An ISO 4217 code. It is needed with the `amount` of a sale.
    #[schema(examples("EUR"))]
    currency: Option<String>,
    /// Your own ID of the customer. Only a hash is stored, and their later conversions count for their first click.
    customer: Option<String>,
    /// Makes this a refund of the sale with that external ID.
    refund_of: Option<String>,
}

pub(crate) enum Report {
    Occurrence(Occurrence),
    Refund { external_id: String, of: String, amount: Amount },
}

pub(crate) struct Occurrence {
    pub click: Option<String>,
    pub customer: Option<String>,
    pub name: String,
    pub external_id: String,
    pub money: Option<Money>,
}

/// Of a refund. Each may name its currency, which must be the sale's.
pub(crate) enum Amount {
    Exactly(u64, Option<String>),
    Rest,
    /// Whatever takes the sale's refunds to this sum.
    UpTo(u64),
}

impl NewConversion {
    pub fn check(self) -> Result<Report, ConversionError> {
        let required = |field, text, most| {
            optional(field, text, most)?.ok_or(Invalid(field, "this field is required".into()))
        };
        let external_id = required("external_id", Some(self.external_id), MAX_ID_CHARS)?;
        let not_iso = || Invalid("currency", "expected an ISO 4217 code, such as EUR".into());
        let currency = optional("currency", self.currency, MAX_NAME_CHARS)?;
        let currency = currency.map(|text| money::currency(&text).ok_or_else(not_iso)).transpose()?;
        let amount = self.amount.map(amount).transpose()?;
        if let Some(of) = optional("refund_of", self.refund_of, MAX_ID_CHARS)? {
            let amount = amount.map_or(Amount::Rest, |amount| Amount::Exactly(amount, currency));
            return Ok(Report::Refund { external_id, of, amount });
        }
        let money = match (amount, currency) {
            (Some(amount), Some(currency)) => Some(Money { currency, amount }),
            (Some(_), None) => {
                return Err(Invalid("currency", "an amount needs its currency, such as EUR".into()));
            }
            (None, _) => None,
        };
        let (click, customer) =
            (optional("click", self.click, 1000)?, optional("customer", self.customer, MAX_ID_CHARS)?);
        if click.is_none() && customer.is_none() {
            return Err(Invalid("click", "send the value of `firn_click`, or a known `customer`".into()));
        }
        let name = required("name", self.name, MAX_NAME_CHARS)?;
        Ok(Report::Occurrence(Occurrence { click, customer, name, external_id, money }))
    }
}

impl Amount {
    /// `None` if there is nothing to do.
    pub(super) fn of(&self, sale: &Conversion) -> Result<Option<u64>, ConversionError> {
        let (left, own) = (sale.amount_left(), sale.money.as_ref().map_or("", |money| &money.currency));
        match self {
            Self::UpTo(sum) => {
                Ok(Some(sum.saturating_sub(sale.refunded()).min(left)).filter(|&amount| amount > 0))
            }
            Self::Exactly(_, Some(currency)) if currency != own => {
                Err(Invalid("currency", format!("the sale was in {own}")))
            }
            _ if left == 0 => Err(Invalid("refund_of", "nothing of this sale is left to refund".into())),
            Self::Rest => Ok(Some(left)),
            Self::Exactly(amount, _) if (1..=left).contains(amount) => Ok(Some(*amount)),
            Self::Exactly(..) => Err(Invalid(
                "amount",
                format!("expected from 1 to {left}, which is what is left of the sale"),
            )),
        }
    }
}

fn amount(given: i64) -> Result<u64, ConversionError> {
    let cause = || {
        format!(
            "expected minor units from 0 to {MAX_AMOUNT}; a refund is positive too, and names its sale in `refund_of`"
        )
    };
    u64::try_from(given).ok().filter(|&amount| amount <= MAX_AMOUNT).ok_or_else(|| Invalid("amount", cause()))
}

/// Trimmed. A form sends its empty boxes too.
fn optional(
    field: &'static str,
    text: Option<String>,
    most: usize,
) -> Result<Option<String>, ConversionError> {
    match text.as_deref().map(str::trim).filter(|text| !text.is_empty()) {
        Some(text) if text.chars().count() > most => {
            Err(Invalid(field, format!("it holds at most {most} characters")))
        }
        Some(text) if text.contains(char::is_control) => {
            Err(Invalid(field, "it cannot hold a control character".into()))
        }
        text => Ok(text.map(Into::into)),
    }
}
