//! Reads what a request says about a link, for single calls and for bulk ones.

use firn_api::{Problem, from_value};
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::links::{self, Condition, Idempotency, LinkFields, Placement};

/// The body of a creation: a [`Placement`] and [`LinkFields`] in one object.
#[derive(Deserialize)]
pub(super) struct NewLink(Map<String, Value>);

impl NewLink {
    pub fn read(self, idempotency_key: Option<&[u8]>) -> Result<links::NewLink, Problem> {
        let idempotency = idempotency_key.map(|key| {
            let mut body = Value::from(self.0.clone());
            // A quick digest of a password would undo its slow hash.
            body["password"] = body["password"].is_string().into();
            body.sort_all_objects();
            Idempotency { key: key.into(), request: body.to_string() }
        });
        let (placement, fields): (Map<_, _>, Map<_, _>) = self
            .0
            .into_iter()
            .partition(|(name, _)| ["code", "domain", "strategy", "reuse"].contains(&name.as_str()));
        Ok(links::NewLink {
            placement: from_value(placement.into())?,
            fields: from_value(fields.into())?,
            idempotency,
        })
    }
}

pub(super) fn editable(body: Map<String, Value>) -> Result<LinkFields, Problem> {
    match ["code", "domain"].into_iter().find(|&field| body.contains_key(field)) {
        Some("code") => Err(Problem::invalid(
            "code",
            "this never changes, as the link may be in print; give the link a further code, and make that primary",
        )),
        Some(field) => Err(Problem::invalid(
            field,
            "this never changes, as the link may be in print; create another link",
        )),
        None => from_value(body.into()),
    }
}

pub(super) fn condition(if_match: Option<&str>) -> Condition<'_> {
    let Some(tags) = if_match.filter(|tags| tags.split(',').all(|tag| tag.trim() != "*")) else {
        return Condition::Any;
    };
    // A compressing proxy marks a tag as weak, and a shell eats its quotes.
    Condition::OneOf(
        tags.split(',').map(|tag| tag.trim().trim_start_matches("W/").trim_matches('"')).collect(),
    )
}

impl PartialSchema for NewLink {
    fn schema() -> RefOr<Schema> {
        let mut schema = LinkFields::schema();
        if let (RefOr::T(Schema::Object(fields)), RefOr::T(Schema::Object(placement))) =
            (&mut schema, Placement::schema())
        {
            fields.properties.extend(placement.properties);
            fields.required = vec!["url".into()];
            fields.description = Some("Only `url` is required.".into());
        }
        schema
    }
}

impl ToSchema for NewLink {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        LinkFields::schemas(schemas);
        Placement::schemas(schemas);
    }
}
