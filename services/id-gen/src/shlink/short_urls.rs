//! Links, as short URLs.

use actix_web::HttpResponse;
use actix_web::http::header::ACCEPT;
use firn_access::{Action, Resource};
use firn_api::{Problem, from_value};
use firn_core::{Domain, Link, UnixMillis};
use serde_json::{Map, Value, json};

use super::input::instant;
use super::refusal::Refusal;
use super::{Answer, Call, summary, time};
use crate::compatible::{Clicks, Counted, Order, Selection, SortKey};
use crate::domains::{DomainError, DomainFields};
use crate::links::{Condition, Created, LinkFields, LinkFilter, LinkName, NewLink};
use crate::names;

type Body = Map<String, Value>;

impl Call<'_> {
    pub(super) async fn create_short_url(&self, body: Body) -> Answer {
        Ok(HttpResponse::Ok().json(self.view(&self.create(body).await?)))
    }

    pub(super) async fn shorten(&self) -> Answer {
        let made =
            self.create(Body::from_iter([("longUrl".into(), self.query.get("longUrl").into())])).await?;
        let accepts =
            self.request.headers().get(ACCEPT).and_then(|accepts| accepts.to_str().ok()).unwrap_or_default();
        Ok(if self.query.get("format").map_or(accepts.starts_with("text/plain"), |format| format == "txt") {
            HttpResponse::Ok()
                .content_type("text/plain")
                .body(self.service.context.directory.short_url(&made.link.shown_key()))
        } else {
            HttpResponse::Ok().json(self.view(&made))
        })
    }

    pub(super) async fn show_short_url(&self, code: &str) -> Answer {
        Ok(HttpResponse::Ok().json(self.view(&self.service.counted(self.link(code).await?).await?)))
    }

    pub(super) async fn edit_short_url(&self, code: &str, body: Body) -> Answer {
        let edited = self
            .service
            .operations
            .links
            .edit(&self.actor, self.name(code), fields(body)?, Condition::Any)
            .await;
        let link = edited.map_err(|error| Refusal::about("short-url", "shortCode", code, error))?;
        Ok(HttpResponse::Ok().json(self.view(&self.service.counted(link).await?)))
    }

    /// In Shlink that frees the slug and erases the visits, so here it is a purge.
    pub(super) async fn delete_short_url(&self, code: &str) -> Answer {
        self.link(code).await?;
        self.service.operations.links.purge(&self.actor, self.name(code), Condition::Any).await?;
        Ok(HttpResponse::NoContent().finish())
    }

    pub(super) async fn list_short_urls(&self) -> Answer {
        let (query, now) = (&self.query, UnixMillis::now());
        let (paging, dates) = (query.paging(Some(10))?, query.dates()?);
        let (tags, needs_all) = (query.all("tags"), query.get("tagsMode") == Some("all"));
        let (excluded, excludes_all) =
            (query.all("excludeTags"), query.get("excludeTagsMode") == Some("all"));
        let (not_used_up, not_expired) =
            (query.is_set("excludeMaxVisitsReached"), query.is_set("excludePastValidUntil"));
        let holds = |link: &Link, used: u64| {
            let has = |tag: &&str| link.tags.iter().any(|own| own == tag);
            let carries = |tags: &[&str], all| if all { tags.iter().all(has) } else { tags.iter().any(has) };
            (tags.is_empty() || carries(&tags, needs_all))
                && (excluded.is_empty() || !carries(&excluded, excludes_all))
                && dates.start.is_none_or(|start| start <= link.created_at)
                && dates.end.is_none_or(|end| link.created_at < end)
                && !(not_used_up && link.max_clicks.is_some_and(|limit| used >= limit))
                && !(not_expired && link.expires_at.is_some_and(|end| end <= now))
        };
        let described =
            format!("{:?}", (&tags, needs_all, &excluded, excludes_all, &dates, not_used_up, not_expired));
        let filter = LinkFilter {
            domain: query.get("domain").map(|name| self.domain_name(name).into()),
            tag: tags.first().filter(|_| needs_all || tags.len() == 1).map(|&tag| tag.into()),
            words: query.get("searchTerm").map(Into::into),
            ..LinkFilter::default()
        };
        let selection = Selection { filter, condition: Some((described, &holds)) };
        let (links, total) =
            self.service.list(&self.actor, &selection, order(query.get("orderBy"))?, paging.places()).await?;
        let views = links.iter().map(|link| self.view(link)).collect();
        Ok(HttpResponse::Ok().json(json!({ "shortUrls": paging.page(views, total) })))
    }

    pub(super) async fn link(&self, code: &str) -> Result<Link, Refusal> {
        let found = self.service.operations.links.get(&self.actor, self.name(code)).await;
        found.map_err(|error| Refusal::about("short-url", "shortCode", code, error))
    }

    pub(super) fn name<'a>(&'a self, code: &'a str) -> LinkName<'a> {
        LinkName { domain: self.query.get("domain").map(|name| self.domain_name(name)), code }
    }

    async fn create(&self, body: Body) -> Result<Counted, Refusal> {
        self.actor.may(Action::CreateLinks, Resource::Any)?;
        let text = |name| match body.get(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
            Some(_) => Err(Problem::invalid(name, "expected text")),
        };
        let code = match (text("pathPrefix")?, text("customSlug")?) {
            (Some(_), None) => {
                return Err(
                    Problem::invalid("pathPrefix", "Firn puts a prefix only before a customSlug").into()
                );
            }
            (prefix, slug) => slug.map(|slug| prefix.unwrap_or_default().to_owned() + slug),
        };
        let domain = text("domain")?.map(|name| self.domain_name(name));
        let new = NewLink {
            placement: from_value(
                json!({ "code": code, "domain": domain, "reuse": body.get("findIfExists") }),
            )?,
            fields: fields(body.clone())?,
            idempotency: None,
        };
        if let Some(name) = domain {
            self.register_if_unknown(name).await?;
        }
        match self.service.operations.links.create(&self.actor, new).await.map_err(Problem::from) {
            // Nothing more is read, so that no failure can hide that it was made.
            Ok(Created::New(link) | Created::Replayed(link)) => {
                Ok(Counted { link, clicks: Clicks::default() })
            }
            Ok(Created::Reused(link)) => Ok(self.service.counted(link).await?),
            Err(problem) if problem.code() == "code_taken" => {
                Err(Refusal::from(problem).with("customSlug", code))
            }
            Err(problem) => Err(problem.into()),
        }
    }

    /// Shlink adds a domain with its first link. For a key that may not, the creation says what is missing.
    async fn register_if_unknown(&self, name: &str) -> Result<(), Problem> {
        let directory = &self.service.context.directory;
        if self.actor.may(Action::ManageDomains, Resource::Workspace).is_err()
            || directory.resolve(Some(name)).await.is_ok()
        {
            return Ok(());
        }
        match self
            .service
            .operations
            .domains
            .add(&self.actor, names::domain("domain", name)?, DomainFields::default())
            .await
        {
            Ok(_) | Err(DomainError::Exists(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn view(&self, Counted { link, clicks }: &Counted) -> Value {
        let directory = &self.service.context.directory;
        json!({
            "shortCode": link.shown_code(),
            "shortUrl": directory.short_url(&link.shown_key()),
            "longUrl": link.url,
            "dateCreated": time(link.created_at),
            "domain": (link.domain != Domain::Default).then(|| directory.domain_name(&link.domain)),
            "title": link.title,
            "tags": link.tags,
            "meta": { "validSince": link.starts_at.map(time), "validUntil": link.expires_at.map(time), "maxVisits": link.max_clicks },
            "crawlable": false,
            "forwardQuery": link.forward_query,
            "hasRedirectRules": !link.rules.is_empty(),
            "visitsSummary": summary(*clicks),
        })
    }
}

/// Clients send fields that mean nothing to Firn, and those are passed over unless they would move a visitor.
fn fields(body: Body) -> Result<LinkFields, Problem> {
    let mut own = Body::new();
    for (name, value) in body {
        let is_blank = value.is_null() || value == "";
        let (field, value) = match (name.as_str(), value) {
            ("longUrl", value) if !is_blank => ("url", value),
            ("title", value) => ("title", value),
            ("tags", value) => ("tags", value),
            ("forwardQuery", value) => ("forward_query", value),
            ("validSince", _) if is_blank => ("starts_at", Value::Null),
            ("validUntil", _) if is_blank => ("expires_at", Value::Null),
            ("maxVisits", _) if is_blank => ("max_clicks", Value::Null),
            ("validSince", value) => {
                ("starts_at", json!(instant(&name, value.as_str().unwrap_or_default())?))
            }
            ("validUntil", value) => {
                ("expires_at", json!(instant(&name, value.as_str().unwrap_or_default())?))
            }
            ("maxVisits", value) => (
                "max_clicks",
                value.as_str().and_then(|text| text.parse::<u64>().ok()).map_or(value, Into::into),
            ),
            ("deviceLongUrls", Value::Object(urls))
                if urls.values().any(|url| !url.is_null() && url != "") =>
            {
                return Err(Problem::invalid(name, "send these as redirect rules"));
            }
            _ => continue,
        };
        own.insert(field.into(), value);
    }
    from_value(own.into())
}

fn order(asked: Option<&str>) -> Result<Order, Problem> {
    let Some(asked) = asked else { return Ok(Order::NEWEST) };
    let refusal = || {
        Problem::invalid(
            "orderBy",
            "expected dateCreated, shortCode, longUrl, title, visits or nonBotVisits, then -ASC or -DESC",
        )
    };
    let (field, direction) = asked.split_once('-').unwrap_or((asked, "ASC"));
    let by = match field {
        "dateCreated" => SortKey::Created,
        "shortCode" => SortKey::Code,
        "longUrl" => SortKey::Url,
        "title" => SortKey::Title,
        "visits" => SortKey::PeopleAndBots,
        "nonBotVisits" => SortKey::People,
        _ => return Err(refusal()),
    };
    ["ASC", "DESC"]
        .contains(&direction)
        .then_some(Order { by, descending: direction == "DESC" })
        .ok_or_else(refusal)
}
