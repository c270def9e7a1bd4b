//! How a domain presents itself to visitors and to apps.

use firn_core::domain::Identity;
use serde_json::Value;

use super::DomainFields;
use crate::error::Invalid;
use crate::names::name;

/// Apple's limit.
const MAX_APP_FILE_BYTES: usize = 128 << 10;

pub(super) fn apply(fields: DomainFields, identity: &mut Identity) -> Result<(), Invalid> {
    let file = |field, json: Value, is_right: bool, expected| match json.to_string() {
        _ if !is_right => Err(Invalid::new(field, expected)),
        text if text.len() > MAX_APP_FILE_BYTES => {
            Err(Invalid::new(field, format!("the file holds at most {} KiB", MAX_APP_FILE_BYTES >> 10)))
        }
        text => Ok(text),
    };
    let for_apple = |json: Value| {
        let is_right = ["applinks", "webcredentials", "appclips", "activitycontinuation"]
            .iter()
            .any(|part| json[part].is_object());
        file(
            "apple_app_site_association",
            json,
            is_right,
            "expected Apple's file: a JSON object with `applinks`",
        )
    };
    let for_android = |json: Value| {
        let is_statement = |one: &Value| one["target"].is_object() || one["include"].is_string();
        let is_right = json.as_array().is_some_and(|statements| statements.iter().all(is_statement));
        file(
            "asset_links",
            json,
            is_right,
            "expected Android's file: a JSON array of objects with `relation` and `target`",
        )
    };
    fields.brand_name.try_map(|text| name("brand_name", &text))?.store_in(&mut identity.brand_name);
    fields.apple_app_site_association.try_map(for_apple)?.store_in(&mut identity.apple_app_site_association);
    fields.asset_links.try_map(for_android)?.store_in(&mut identity.asset_links);
    fields.logo.store_in(&mut identity.logo);
    Ok(())
}

pub(super) fn changes(old: &Identity, new: &Identity) -> impl Iterator<Item = &'static str> + use<> {
    let fields = [
        ("brand_name", old.brand_name != new.brand_name),
        ("logo", old.logo != new.logo),
        ("apple_app_site_association", old.apple_app_site_association != new.apple_app_site_association),
        ("asset_links", old.asset_links != new.asset_links),
    ];
    fields.into_iter().filter_map(|(field, differs)| differs.then_some(field))
}
