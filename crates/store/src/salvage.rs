//! How each kind of record is read when it holds what this version does not understand. Such a part opens nothing: a
//! condition fits nobody, and a scope grants nothing. [`crate::document`] keeps it through an edit.

use firn_core::domain::{BlockedHost, DomainRecord};
use firn_core::key::Scope;
use firn_core::link::{Origin, RedirectStatus, Tag};
use firn_core::rule::Conditions;
use firn_core::{Code, Domain, Link, UnixMillis};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::document::Readable;
use crate::links::{Action, Event, Reservation};

impl Readable for Link {
    fn salvage(mut json: Value) -> Option<Self> {
        let fields = json.as_object_mut()?;
        let code = fields.insert("code".into(), "any".into())?;
        if !fits::<Origin>(fields.get("origin")?) {
            fields.insert("origin".into(), json!(Origin::Generated));
        }
        fields.retain(|name, value| name != "redirect_status" || fits::<RedirectStatus>(value));
        for rule in fields.get_mut("rules").and_then(Value::as_array_mut).into_iter().flatten() {
            salvage_rule(rule.as_object_mut()?);
        }
        Some(Self { code: Code::from_stored(code.as_str()?), ..serde_json::from_value(json).ok()? })
    }
}

/// A rule that asks for something unknown is read as one that takes 0 percent of the visitors.
fn salvage_rule(rule: &mut Map<String, Value>) {
    let mut is_understood = rule.get("percent").is_none_or(fits::<Option<u8>>);
    match rule.get_mut("when") {
        Some(Value::Object(when)) => when.retain(|name, value| {
            let holds = |value: Value| fits::<Conditions>(&json!({ name: value }));
            // Any value of a list will do, so those that are known go on fitting.
            if let Some(values) = value.as_array_mut().filter(|values| !values.is_empty()) {
                values.retain(|one| holds(json!([one])));
                is_understood &= !values.is_empty();
            }
            let is_known = holds(value.clone());
            is_understood &= is_known;
            is_known
        }),
        Some(other) => (*other, is_understood) = (json!({}), false),
        None => {}
    }
    if !is_understood {
        rule.insert("percent".into(), 0.into());
    }
}

impl Readable for Reservation {
    fn salvage(mut json: Value) -> Option<Self> {
        let link = Link::salvage(json.get_mut("link")?.take())?;
        Some(Self { request: json.get("request")?.as_str()?.into(), link })
    }
}

impl Readable for Event {
    fn salvage(mut json: Value) -> Option<Self> {
        *json.get_mut("action")? = json!(Action::Edited);
        serde_json::from_value(json).ok()
    }
}

pub(crate) fn key<T: DeserializeOwned>(mut json: Value) -> Option<T> {
    json.get_mut("scopes")?.as_array_mut()?.retain(fits::<Scope>);
    serde_json::from_value(json).ok()
}

/// Without its record, a domain's visitors would be given the default domain's links.
pub(crate) fn domain(mut json: Value) -> Option<DomainRecord> {
    json.get("domain")?.as_str()?;
    let fields = json.as_object_mut()?;
    if fields.get("removed").is_some_and(|removed| !removed.is_boolean()) {
        fields.insert("removed".into(), true.into());
    }
    fields.retain(|name, value| fits::<DomainRecord>(&json!({ name: value })));
    serde_json::from_value(json).ok()
}

pub(crate) fn blocked_host(json: Value) -> Option<BlockedHost> {
    let Domain::Named(name) = Domain::from_stored(json.get("name")?.as_str()?) else { return None };
    let created_at = json["created_at"].as_str().and_then(|time| time.parse().ok());
    Some(BlockedHost { name, created_at: created_at.unwrap_or(UnixMillis(0)) })
}

pub(crate) fn tag(json: Value) -> Option<Tag> {
    Some(Tag { name: json.get("name")?.as_str()?.into() })
}

fn fits<T: DeserializeOwned>(value: &Value) -> bool {
    T::deserialize(value).is_ok()
}
