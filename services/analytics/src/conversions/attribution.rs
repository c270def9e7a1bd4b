//! Which click a conversion counts for.

use firn_access::Actor;
use firn_core::UnixMillis;
use firn_core::conversion::{Attribution, ClickToken};
use firn_core::stats::Dimension;
use firn_store::conversions::{Customer, digest};

use super::{ConversionError, Conversions};

impl Conversions {
    /// The click that a token names, however old it is.
    pub(super) async fn verify(
        &self,
        actor: &Actor,
        text: Option<&str>,
    ) -> Result<Option<Attribution>, ConversionError> {
        let (Some(text), mut buffer) = (text, Vec::new()) else { return Ok(None) };
        let token = ClickToken::read(text, &mut buffer).ok_or(ConversionError::Forged)?;
        let link = self.context.store.links.get_by_id(token.link).await?;
        let is_signer =
            |link: &firn_core::Link| link.token_key.is_some_and(|key| token.is_signed(text, &key));
        let link = link
            .filter(|link| link.workspace == *actor.workspace() && is_signer(link))
            .ok_or(ConversionError::Forged)?;
        let variant = match token.variant {
            "" => Dimension::Variant.blank().into(),
            name => Dimension::Variant.literal(name).into(),
        };
        let click = Attribution {
            link: link.id,
            domain: link.domain,
            clicked_at: token.at,
            serial: token.serial,
            variant,
        };
        Ok(self.admit(actor, &click).map(|()| Some(click))?)
    }

    /// A customer keeps the click that brought them, whatever they click later. A new one is remembered with `token`'s.
    pub(super) async fn attribute(
        &self,
        actor: &Actor,
        token: Option<Attribution>,
        customer: Option<&str>,
    ) -> Result<Attribution, ConversionError> {
        let id = customer.map(|customer| digest(actor.workspace(), customer));
        if let Some(id) = &id
            && let Some(known) = self.registry().get::<Customer>(id).await?
        {
            return Ok(self.admit(actor, &known.record.click).map(|()| known.record.click)?);
        }
        let click = token.ok_or(ConversionError::UnknownCustomer)?;
        if click.clicked_at + self.window < UnixMillis::now() {
            return Err(ConversionError::Outdated(click.clicked_at));
        }
        let Some(id) = id else { return Ok(click) };
        Ok(self.registry().get_or_create(Customer { id, click }).await?.click)
    }
}
