//! Domains, and where their other paths lead.

use actix_web::HttpResponse;
use firn_api::{Field, Problem};
use firn_core::Domain;
use firn_core::domain::DomainRecord;
use serde::Deserialize;
use serde_json::{Value, json};

use super::refusal::Refusal;
use super::{Answer, Call};
use crate::compatible::Whose;
use crate::domains::DomainFields;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Redirects {
    domain: String,
    #[serde(default)]
    base_url_redirect: Field<String>,
    #[serde(default)]
    regular404_redirect: Field<String>,
    #[serde(default)]
    invalid_short_url_redirect: Field<String>,
}

impl Call<'_> {
    pub(super) async fn list_domains(&self) -> Answer {
        let mut records = self.service.operations.domains.list(&self.actor).await?;
        records.sort_by(|a, b| a.domain.cmp(&b.domain));
        let view = |record: &DomainRecord| {
            let name = self.service.context.directory.domain_name(&record.domain);
            json!({ "domain": name, "isDefault": record.domain == Domain::Default, "redirects": redirects(record) })
        };
        // No domain of Firn's inherits another's.
        let none = redirects(&DomainRecord::default());
        Ok(HttpResponse::Ok().json(json!({ "domains": { "data": Vec::from_iter(records.iter().map(view)), "defaultRedirects": none } })))
    }

    pub(super) async fn set_redirects(&self, asked: Redirects) -> Answer {
        let cleared = |field: Field<String>| {
            if field.value().is_some_and(String::is_empty) { Field::Null } else { field }
        };
        let not_found_url = match (
            cleared(asked.regular404_redirect),
            cleared(asked.invalid_short_url_redirect),
        ) {
            (Field::Absent, only) | (only, Field::Absent) => only,
            (one, other) if one == other => one,
            _ => {
                let cause = "Firn has one target for both kinds of unknown path, so give it and invalidShortUrlRedirect the same";
                return Err(Problem::invalid("regular404Redirect", cause).into());
            }
        };
        let fields = DomainFields {
            root_url: cleared(asked.base_url_redirect),
            not_found_url,
            ..DomainFields::default()
        };
        let edited =
            self.service.operations.domains.edit(&self.actor, self.domain_name(&asked.domain), fields).await;
        let record = edited.map_err(|error| Refusal::about("domain", "authority", &asked.domain, error))?;
        Ok(HttpResponse::Ok().json(redirects(&record)))
    }

    pub(super) async fn domain_visits(&self, name: &str) -> Answer {
        let found = self.service.operations.domains.get(&self.actor, self.domain_name(name)).await;
        found.map_err(|error| Refusal::about("domain", "authority", name, error))?;
        self.visits(Whose::Domain(self.domain_name(name))).await
    }

    /// As Firn knows it.
    pub(super) fn domain_name<'a>(&'a self, name: &'a str) -> &'a str {
        if name == "DEFAULT" { self.service.context.directory.public_url().authority() } else { name }
    }
}

fn redirects(record: &DomainRecord) -> Value {
    let unknown = &record.not_found_url;
    json!({ "baseUrlRedirect": record.root_url, "regular404Redirect": unknown, "invalidShortUrlRedirect": unknown })
}
