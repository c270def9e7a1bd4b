//! Rules, in both directions. A rule that the other side cannot say is refused, since one that lost a condition would
//! take more visitors.

use actix_web::HttpResponse;
use firn_api::{Problem, from_value};
use firn_core::Link;
use firn_core::platform::{Device, Os};
use firn_core::rule::{Conditions, Rule};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::input::instant;
use super::{Answer, Call, time};
use crate::links::{Condition as Version, version_tag};

const FIELD: &str = "redirectRules";

/// Shlink's name for each, and what it is in Firn.
const DEVICES: [(&str, &[Os], &[Device]); 8] = [
    ("android", &[Os::Android], &[]),
    ("ios", &[Os::Ios], &[]),
    ("windows", &[Os::Windows], &[]),
    ("macos", &[Os::MacOs], &[]),
    ("linux", &[Os::Linux], &[]),
    ("chromeos", &[Os::ChromeOs], &[]),
    ("desktop", &[], &[Device::Desktop]),
    ("mobile", &[], &[Device::Mobile, Device::Tablet]),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NewRules {
    redirect_rules: Option<Vec<NewRule>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewRule {
    long_url: String,
    conditions: Vec<Condition>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Condition {
    r#type: String,
    match_key: Option<String>,
    match_value: Option<String>,
}

impl Call<'_> {
    pub(super) async fn show_rules(&self, code: &str) -> Answer {
        Ok(view(&self.link(code).await?)?)
    }

    pub(super) async fn set_rules(&self, code: &str, new: NewRules) -> Answer {
        let link = self.link(code).await?;
        view(&link)?;
        let mut old = link.rules.clone();
        let own = |NewRule { long_url, conditions }| {
            let when = to_firn(conditions)?;
            // Statistics know a rule by its name, so one that is unchanged keeps it.
            let same = old.iter().position(|rule| rule.when == when && rule.url.as_str() == long_url);
            Ok::<_, Problem>(
                json!({ "name": same.map(|place| old.remove(place).name), "url": long_url, "when": when }),
            )
        };
        let rules =
            new.redirect_rules.unwrap_or_default().into_iter().map(own).collect::<Result<Vec<_>, _>>()?;
        let (fields, seen) = (from_value(json!({ "rules": rules }))?, version_tag(&link));
        let links = &self.service.operations.links;
        Ok(view(&links.edit(&self.actor, self.name(code), fields, Version::OneOf(vec![&seen])).await?)?)
    }
}

fn view(link: &Link) -> Result<HttpResponse, Problem> {
    let shown = |(rule, priority): (&Rule, u32)| {
        let cause = "has a share or a list of values, which Shlink cannot show; edit this link's rules in Firn's dashboard";
        let conditions =
            to_shlink(rule).ok_or_else(|| Problem::invalid(FIELD, format!("rule {priority} {cause}")))?;
        Ok(json!({ "longUrl": rule.url, "priority": priority, "conditions": conditions }))
    };
    let rules = link.rules.iter().zip(1..).map(shown).collect::<Result<Vec<_>, Problem>>()?;
    Ok(HttpResponse::Ok().json(json!({ "defaultLongUrl": link.url, FIELD: rules })))
}

fn to_firn(conditions: Vec<Condition>) -> Result<Conditions, Problem> {
    let mut when = Conditions::default();
    for Condition { r#type: kind, match_key, match_value } in conditions {
        let value = || {
            match_value.clone().ok_or_else(|| Problem::invalid(FIELD, format!("{kind} needs a matchValue")))
        };
        let is_first = match kind.as_str() {
            "device" => {
                let found = DEVICES.iter().find(|(name, ..)| Some(*name) == match_value.as_deref());
                let (_, systems, devices) =
                    found.ok_or_else(|| Problem::invalid(FIELD, "Firn does not know this device"))?;
                let is_first = (systems.is_empty() || when.os.is_empty())
                    && (devices.is_empty() || when.device.is_empty());
                when.os.extend(*systems);
                when.device.extend(*devices);
                is_first
            }
            "language" => std::mem::replace(&mut when.language, vec![value()?.replace('_', "-")]).is_empty(),
            "geolocation-country-code" => std::mem::replace(&mut when.country, vec![value()?]).is_empty(),
            "query-param" => when.query.insert(match_key.unwrap_or_default(), value()?).is_none(),
            "after-date" => when.from.replace(instant(FIELD, &value()?)?).is_none(),
            "before-date" => when.to.replace(instant(FIELD, &value()?)?).is_none(),
            _ => return Err(Problem::invalid(FIELD, format!("Firn has no condition like {kind:.40}"))),
        };
        if !is_first {
            return Err(Problem::invalid(
                FIELD,
                format!("a rule of Firn's holds the condition {kind} only once"),
            ));
        }
    }
    Ok(when)
}

fn to_shlink(Rule { when, percent, .. }: &Rule) -> Option<Vec<Condition>> {
    if percent.is_some() || !when.browser.is_empty() || when.language.len() > 1 || when.country.len() > 1 {
        return None;
    }
    let mut conditions = Vec::new();
    let mut add = |kind: &str, key: Option<&String>, value: &str| {
        conditions.push(Condition {
            r#type: kind.into(),
            match_key: key.cloned(),
            match_value: Some(value.into()),
        })
    };
    if !when.os.is_empty() {
        add("device", None, DEVICES.iter().find(|(_, systems, _)| *systems == when.os)?.0);
    }
    if !when.device.is_empty() {
        let is_same = |devices: &[Device]| {
            devices.iter().all(|one| when.device.contains(one))
                && when.device.iter().all(|one| devices.contains(one))
        };
        add("device", None, DEVICES.iter().find(|(.., devices)| is_same(devices))?.0);
    }
    when.language.iter().for_each(|language| add("language", None, language));
    when.country.iter().for_each(|country| add("geolocation-country-code", None, country));
    when.query.iter().for_each(|(key, value)| add("query-param", Some(key), value));
    when.from.inspect(|&from| add("after-date", None, &time(from)));
    when.to.inspect(|&to| add("before-date", None, &time(to)));
    Some(conditions)
}
