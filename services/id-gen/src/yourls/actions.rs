//! What each action does. The request's host picks the domain.

use actix_web::HttpRequest;
use firn_access::{Action, Actor, Resource};
use firn_api::{Problem, authority_of, from_value};
use firn_core::domain::HostName;
use firn_core::visit::decoded;
use firn_core::{Destination, Domain, Link};
use serde_json::{Map, Value, json};

use super::parameters::Parameters;
use super::reply::Reply;
use crate::compatible::{Compatible, Counted, LONG_READS, Order, Selection, SortKey, Whose};
use crate::links::{Created, LinkFilter, LinkName, NewLink};

/// Clients look at it before they use an action.
const VERSION: &str = "1.10.4";
const DATABASE_VERSION: &str = "507";
const NO_PLAIN_TEXT: &str = "This action needs format=json or format=xml";

pub(super) struct Call<'a> {
    service: &'a Compatible,
    actor: Actor,
    parameters: &'a Parameters,
    domain: Domain,
}

impl<'a> Call<'a> {
    pub fn new(
        service: &'a Compatible,
        request: &HttpRequest,
        actor: Actor,
        parameters: &'a Parameters,
    ) -> Self {
        let (directory, host) =
            (&service.context.directory, authority_of(request).and_then(|host| host.parse().ok()));
        let domain = |host: HostName| {
            directory.snapshot().domain_for(host.as_str(), directory.public_url()).domain.clone()
        };
        Self { service, actor, parameters, domain: host.map(domain).unwrap_or_default() }
    }

    /// A URL that has a link already gets that link, as a success: several clients cannot read YOURLS's refusal.
    pub async fn shorten(&self) -> Result<Reply, Problem> {
        self.actor.may(Action::CreateLinks, Resource::Any)?;
        let url =
            self.parameters.get("url").ok_or_else(|| Problem::invalid("url", "this field is required"))?;
        if self.find(url).await.is_ok() && url.contains("://") {
            return Err(Problem::invalid("url", "this is a short link already").with_code("self_link"));
        }
        let new = NewLink {
            placement: from_value(
                json!({ "code": self.parameters.get("keyword"), "domain": self.domain_name(), "reuse": true }),
            )?,
            fields: from_value(json!({ "url": url, "title": self.parameters.get("title") }))?,
            idempotency: None,
        };
        let (message, link) = match self.service.operations.links.create(&self.actor, new).await? {
            Created::New(link) | Created::Replayed(link) => ("is shortened", link),
            Created::Reused(link) => ("had a short link already", link),
        };
        let fields = json!({
            "status": "success",
            "code": "",
            "message": format!("{} {message}", link.url.as_str()),
            "errorCode": "",
            "statusCode": "200",
            "url": { "keyword": link.shown_code(), "url": link.url, "title": title(&link), "date": date(&link), "ip": "" },
            "title": title(&link),
            "shorturl": self.short_url(&link),
        });
        Ok(Reply::new(fields, self.short_url(&link)))
    }

    pub async fn expand(&self) -> Result<Reply, Problem> {
        let link = self.named_link().await?;
        let fields = json!({ "keyword": link.shown_code(), "shorturl": self.short_url(&link), "longurl": link.url, "title": title(&link) });
        Ok(Reply::success(fields, link.url.as_str()))
    }

    pub async fn url_stats(&self) -> Result<Reply, Problem> {
        let link = self.service.counted(self.named_link().await?).await?;
        Ok(Reply::success(json!({ "link": self.row(&link) }), NO_PLAIN_TEXT))
    }

    pub async fn stats(&self) -> Result<Reply, Problem> {
        let order = match self.parameters.get("filter").unwrap_or("top") {
            "top" => Order { by: SortKey::People, descending: true },
            "bottom" => Order { by: SortKey::People, descending: false },
            "last" => Order::NEWEST,
            "rand" | "random" => Order { by: SortKey::Chance, descending: false },
            _ => return Err(Problem::invalid("filter", "expected top, bottom, last or rand")),
        };
        let (start, limit) = (self.parameters.number("start")?, self.parameters.number("limit")?);
        let (links, totals) = self.links_and_totals(order, start..start.saturating_add(limit)).await?;
        let rows: Map<_, _> =
            links.iter().zip(1..).map(|(link, n)| (format!("link_{n}"), self.row(link))).collect();
        let fields = if rows.is_empty() {
            json!({ "stats": totals })
        } else {
            json!({ "links": rows, "stats": totals })
        };
        Ok(Reply::success(fields, NO_PLAIN_TEXT))
    }

    pub async fn db_stats(&self) -> Result<Reply, Problem> {
        let (_, totals) = self.links_and_totals(Order::NEWEST, 0..0).await?;
        Ok(Reply::success(json!({ "db-stats": totals }), NO_PLAIN_TEXT))
    }

    pub fn version(&self) -> Reply {
        let mut fields = json!({ "version": VERSION });
        if self.parameters.get("db") == Some("1") {
            fields["db_version"] = DATABASE_VERSION.into();
        }
        Reply::new(fields, VERSION)
    }

    async fn links_and_totals(
        &self,
        order: Order,
        places: std::ops::Range<usize>,
    ) -> Result<(Vec<Counted>, Value), Problem> {
        let _turn = LONG_READS.take(self.actor.id()).await?;
        let filter = LinkFilter { domain: Some(self.domain_name().into()), ..LinkFilter::default() };
        let (links, total) =
            self.service.list(&self.actor, &Selection { filter, condition: None }, order, places).await?;
        let clicks = self.service.total(&self.actor, Whose::Domain(self.domain_name())).await?;
        Ok((links, json!({ "total_links": total, "total_clicks": clicks.people })))
    }

    async fn named_link(&self) -> Result<Link, Problem> {
        self.find(self.parameters.get("shorturl").unwrap_or_default()).await
    }

    /// By its keyword, or its whole short URL.
    async fn find(&self, text: &str) -> Result<Link, Problem> {
        let (directory, links) = (&self.service.context.directory, &self.service.operations.links);
        let (domain, code) = if text.contains("://") {
            let place = Destination::parse(text, &[]).ok().and_then(|url| directory.place_of(&url));
            let (domain, path) =
                place.ok_or_else(|| Problem::not_found("that is not one of these domains"))?;
            (domain, decoded(path.trim_end_matches('/')).into_owned())
        } else {
            (self.domain.clone(), text.into())
        };
        let found = links
            .get(&self.actor, LinkName { domain: Some(directory.domain_name(&domain)), code: &code })
            .await;
        found.map_err(Problem::from).map_err(|problem| match problem.code() {
            "unknown_domain" => Problem::not_found(problem.to_string()),
            _ => problem,
        })
    }

    fn row(&self, Counted { link, clicks }: &Counted) -> Value {
        json!({
            "shorturl": self.short_url(link),
            "url": link.url,
            "title": title(link),
            "timestamp": date(link),
            "ip": "",
            "clicks": clicks.people,
        })
    }

    fn short_url(&self, link: &Link) -> String {
        self.service.context.directory.short_url(&link.shown_key())
    }

    fn domain_name(&self) -> &str {
        self.service.context.directory.domain_name(&self.domain)
    }
}

fn title(link: &Link) -> &str {
    link.title.as_deref().unwrap_or(link.url.as_str())
}

/// In UTC.
fn date(link: &Link) -> String {
    link.created_at.timestamp().strftime("%F %T").to_string()
}
