//! What a domain serves beside its links.

use actix_web::HttpResponse;
use actix_web::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use bytes::Bytes;
use firn_core::image::Image;

use crate::cache::Unavailable;
use crate::pages::Notice;
use crate::visit::Visit;
use crate::worker::Worker;

/// Link previews in chats and feeds come from crawlers, so short links and their pictures are open to them.
const ROBOTS: &str =
    "User-agent: *\nAllow: /-/images/\nDisallow: /api/\nDisallow: /app/\nDisallow: /app$\nDisallow: /-/\n";

impl Worker {
    pub(super) fn file(&self, visit: &Visit<'_>) -> Option<HttpResponse> {
        let identity = || self.shared.context.directory.snapshot().identity(visit.domain);
        let json =
            |text: &Option<String>| Some(served("application/json", "max-age=300", text.clone()?.into()));
        match visit.path() {
            "robots.txt" => {
                let text =
                    self.shared.settings.robots_txt.clone().unwrap_or(Bytes::from_static(ROBOTS.as_bytes()));
                Some(served("text/plain; charset=utf-8", "max-age=3600", text))
            }
            ".well-known/apple-app-site-association" => json(&identity().apple_app_site_association),
            ".well-known/assetlinks.json" => json(&identity().asset_links),
            _ => None,
        }
    }

    pub(super) async fn image(&self, visit: &Visit<'_>, name: &str) -> HttpResponse {
        let Some(media_type) = Image::media_type_of(name) else { return self.notice(visit, Notice::Unknown) };
        match self.shared.images.get(name).await {
            Ok(Some(content)) => served(media_type, "public, max-age=31536000, immutable", content),
            Ok(None) => self.notice(visit, Notice::Unknown),
            Err(Unavailable) => self.notice(visit, Notice::Unavailable),
        }
    }
}

fn served(media_type: &'static str, keeping: &'static str, content: Bytes) -> HttpResponse {
    HttpResponse::Ok()
        .content_type(media_type)
        .insert_header((CACHE_CONTROL, keeping))
        .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .body(content)
}
