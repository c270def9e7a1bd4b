//! What the page before a guarded link sends with its button.

use std::time::Duration;

use actix_web::dev::Payload;
use futures_util::StreamExt;

use crate::pages::{Fields, Notice};
use crate::visit::Visit;

const MAX_FORM_BYTES: usize = 16 * 1024;
const FORM_WITHIN: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Form {
    pub password: Option<String>,
    /// Random for each showing of the page, so two presses of one button have the same.
    pub page: Option<u128>,
    /// The site that sent the visitor to the page.
    pub referrer: Option<String>,
}

impl Form {
    /// For a page that is about to be shown. Statistics keep only a referrer's host, so the page holds no more.
    pub fn for_page(visit: &Visit<'_>) -> Self {
        let referrer = String::from_utf8_lossy(visit.referrer());
        let site: Vec<_> = referrer.split(['/', '?', '#']).take(3).collect();
        Self { referrer: Some(site.join("/").chars().take(300).collect()), ..Self::default() }
    }

    pub async fn read(mut body: Payload) -> Result<Self, Notice> {
        let mut bytes = Vec::new();
        let reading = async {
            while let Some(chunk) = body.next().await {
                bytes.extend_from_slice(&chunk.map_err(|_| Notice::FormUnreadable)?);
                if bytes.len() > MAX_FORM_BYTES {
                    return Err(Notice::FormTooLarge);
                }
            }
            Ok(())
        };
        tokio::time::timeout(FORM_WITHIN, reading).await.map_err(|_| Notice::FormTooSlow)??;
        let field = |wanted| {
            form_urlencoded::parse(&bytes)
                .find(|(name, _)| name == wanted)
                .map(|(_, value)| value.into_owned())
        };
        Ok(Self {
            password: field("password"),
            page: field("firn_page").and_then(|page| page.parse().ok()),
            referrer: field("firn_referrer"),
        })
    }

    /// For showing the page, or showing it again.
    pub fn fields(&self) -> Fields<'_> {
        Fields {
            page: self.page.unwrap_or_else(rand::random),
            referrer: self.referrer.as_deref().unwrap_or_default(),
        }
    }
}
