//! A row's rules: Firn's own, or Dub's destinations for systems and countries.

use std::collections::BTreeMap;

use firn_core::rule::{Conditions, Rule};
use firn_core::{Destination, country};

use super::cells::Row;
use crate::extra::Extra;
use crate::{Field, Format};

impl Row<'_> {
    pub(super) fn rules(&self) -> Result<Vec<Rule>, String> {
        let mut rules = self.value(Field::Rules, |text| self.own_rules(text))?.unwrap_or_default();
        let mut countries = Vec::new();
        for &(extra, column) in &self.layout.extras {
            // In another table, a column of that name may count visitors.
            if self.layout.format != Format::Dub && !self.text_at(column).contains("://") {
                continue;
            }
            let url = || self.value_at(column, false, |text| self.destination(text));
            match extra {
                Extra::System(os) => rules.extend(url()?.map(|url| {
                    rule(
                        format!("{os:?}").to_lowercase(),
                        url,
                        Conditions { os: vec![os], ..Conditions::default() },
                    )
                })),
                Extra::Country(code) => countries.extend(url()?.map(|url| (code, url))),
                Extra::Countries => countries
                    .extend(self.value_at(column, false, |text| self.countries(text))?.unwrap_or_default()),
                _ => {}
            }
        }
        // As at Dub, the system comes before the country. Countries with one destination share a rule.
        let first = rules.len();
        for (code, url) in countries {
            match rules[first..].iter_mut().find(|rule| rule.url == url) {
                Some(rule) => rule.when.country.push(code.into()),
                None => rules.push(rule(
                    code.into(),
                    url,
                    Conditions { country: vec![code.into()], ..Conditions::default() },
                )),
            }
        }
        Ok(rules)
    }

    fn own_rules(&self, text: &str) -> Result<Vec<Rule>, Box<dyn std::error::Error>> {
        let mut rules: Vec<Rule> = serde_json::from_str(text)?;
        for rule in &mut rules {
            // Deserialising a destination trusts it.
            rule.url = Destination::parse(rule.url.as_str(), &self.options.extra_schemes)?;
        }
        Ok(rules)
    }

    fn countries(&self, text: &str) -> Result<Vec<(&'static str, Destination)>, Box<dyn std::error::Error>> {
        let read = |(name, url): (String, String)| {
            let code = country::code(name.as_bytes()).ok_or_else(|| format!("{name:.20} is no country"))?;
            Ok((code, self.destination(&url)?))
        };
        serde_json::from_str::<BTreeMap<String, String>>(text)?.into_iter().map(read).collect()
    }
}

fn rule(name: String, url: Destination, when: Conditions) -> Rule {
    Rule { name, url, when, percent: None }
}
