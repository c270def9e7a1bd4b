//! Stripe's events as conversions. They come in any order, and some more than once.

use firn_access::Actor;
use firn_core::conversion::Money;
use firn_core::conversion::money::{self, MAX_AMOUNT};
use firn_core::{UnixMillis, Workspace};
use firn_store::StoreError;
use firn_store::conversions::{Payment, StripeSecret, digest};
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use sha2::Sha256;

use super::input::{Amount, Occurrence};
use super::{ConversionError, Conversions, Report};

const TOLERANCE_SECONDS: u64 = 300;

#[derive(Deserialize)]
pub(crate) struct Event {
    #[serde(rename = "type")]
    kind: String,
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    object: serde_json::Value,
}

impl Conversions {
    /// Who the sender is, if `header` signs `body` with the workspace's secret.
    pub async fn stripe_of(
        &self,
        workspace: Workspace,
        header: &str,
        body: &[u8],
    ) -> Result<Option<Actor>, StoreError> {
        let secret = self.registry().get::<StripeSecret>(workspace.as_str()).await?;
        let is_signed =
            secret.is_some_and(|stored| is_signed(&stored.record.secret, header, body, UnixMillis::now()));
        Ok(is_signed.then(|| Actor::of_integration(workspace, "Stripe")))
    }

    /// Says what became of it. Most of a shop's payments come from no link, so that is no error.
    pub async fn take_from_stripe(&self, stripe: &Actor, event: Event) -> Result<String, ConversionError> {
        match self.apply(stripe, &event.kind, Object(&event.data.object)).await {
            Ok(outcome) => Ok(outcome.into()),
            Err(error @ ConversionError::Store(_)) => Err(error),
            Err(other) => Ok(format!("ignored: {other}")),
        }
    }

    async fn apply(
        &self,
        stripe: &Actor,
        kind: &str,
        object: Object<'_>,
    ) -> Result<&'static str, ConversionError> {
        let (customer, payment) = (object.text("/customer"), object.text("/payment_intent"));
        let sale = |external_id: String, amount, click| {
            let money = Some(object.money(amount).filter(|money| money.amount > 0)?);
            Some(Occurrence { click, customer: customer.clone(), name: "sale".into(), external_id, money })
        };
        let sale = match kind {
            "checkout.session.completed" | "checkout.session.async_payment_succeeded" => {
                // A shop may use the reference for something else, and keep the token in the metadata.
                let mut click = None;
                for text in ["/metadata/firn_click", "/client_reference_id"]
                    .into_iter()
                    .filter_map(|place| object.text(place))
                {
                    match self.verify(stripe, Some(&text)).await {
                        Err(ConversionError::Forged) => {}
                        verified => click = click.or(verified?.map(|verified| (text, verified))),
                    }
                }
                // Also for a trial, whose first payment comes later.
                self.attribute(stripe, click.clone().map(|(_, verified)| verified), customer.as_deref())
                    .await?;
                // The invoice's own event reports the same payment.
                let id = object.text("/invoice").or(payment.clone()).or(object.text("/id"));
                let paid = id.filter(|_| object.0["payment_status"] == "paid");
                paid.and_then(|id| sale(id, "/amount_total", click.map(|(text, _)| text)))
            }
            "invoice.paid" => {
                // Before the sale, whose checkout may be reported later and does not name the payment.
                self.note_payment(stripe, payment.clone(), object.text("/id")).await?;
                object.text("/id").and_then(|id| sale(id, "/amount_paid", None))
            }
            "invoice_payment.paid" => {
                self.note_payment(stripe, object.text("/payment/payment_intent"), object.text("/invoice"))
                    .await?;
                return Ok("noted");
            }
            "charge.refunded" => return self.refund_charge(stripe, object).await,
            _ => return Ok("ignored: Firn does not read this type of event"),
        };
        let Some(sale) = sale else { return Ok("noted: nothing was paid") };
        self.note_payment(stripe, payment, Some(sale.external_id.clone())).await?;
        Ok(outcome(self.record(stripe, Report::Occurrence(sale)).await?.is_new))
    }

    async fn note_payment(
        &self,
        stripe: &Actor,
        payment: Option<String>,
        sale: Option<String>,
    ) -> Result<(), StoreError> {
        let Some((payment, external_id)) = payment.zip(sale).filter(|(payment, sale)| payment != sale) else {
            return Ok(());
        };
        self.registry()
            .get_or_create(Payment { id: digest(stripe.workspace(), &payment), external_id })
            .await
            .map(drop)
    }

    /// A charge tells the sum of its refunds so far, so an event that comes late or twice changes nothing.
    async fn refund_charge(
        &self,
        stripe: &Actor,
        charge: Object<'_>,
    ) -> Result<&'static str, ConversionError> {
        let payment = charge.text("/payment_intent").unwrap_or_default();
        let known = self.registry().get::<Payment>(&digest(stripe.workspace(), &payment)).await?;
        let of = known.map(|known| known.record.external_id).or(charge.text("/invoice")).unwrap_or(payment);
        let sum = charge.money("/amount_refunded").map_or(0, |money| money.amount);
        let external_id = format!("{} up to {sum}", charge.text("/id").unwrap_or_default());
        Ok(outcome(
            self.record(stripe, Report::Refund { external_id, of, amount: Amount::UpTo(sum) }).await?.is_new,
        ))
    }
}

fn outcome(is_new: bool) -> &'static str {
    if is_new { "recorded" } else { "known already" }
}

#[derive(Clone, Copy)]
struct Object<'a>(&'a serde_json::Value);

impl Object<'_> {
    fn text(self, place: &str) -> Option<String> {
        self.0.pointer(place)?.as_str().filter(|text| (1..=1000).contains(&text.len())).map(Into::into)
    }

    fn money(self, place: &str) -> Option<Money> {
        let (currency, given) =
            (money::currency(&self.text("/currency")?)?, self.0.pointer(place)?.as_u64()?);
        // Stripe's minor units are not ISO's for these.
        let amount = match currency.as_str() {
            "ISK" | "UGX" => given / 100,
            "MGA" => given.checked_mul(100)?,
            _ => given,
        };
        (amount <= MAX_AMOUNT).then_some(Money { currency, amount })
    }
}

/// The header is `t=SECONDS,v1=HEX`, with a `v1` for each secret while one is being replaced.
fn is_signed(secret: &str, header: &str, body: &[u8], now: UnixMillis) -> bool {
    let values =
        |name: &'static str| header.split(',').filter_map(move |field| field.trim().strip_prefix(name));
    let is_recent =
        |time: &&str| time.parse::<i64>().is_ok_and(|time| time.abs_diff(now.0 / 1000) <= TOLERANCE_SECONDS);
    let (Some(time), Ok(mut signer)) =
        (values("t=").next().filter(is_recent), Hmac::<Sha256>::new_from_slice(secret.as_bytes()))
    else {
        return false;
    };
    signer.update(format!("{time}.").as_bytes());
    signer.update(body);
    values("v1=")
        .filter_map(|text| hex::decode(text).ok())
        .any(|signature| signer.clone().verify_slice(&signature).is_ok())
}
