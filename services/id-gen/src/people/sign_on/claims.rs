//! What a provider says about a person.

use serde_json::{Map, Value};

use super::SignOnError;

const MAX_CHARS: usize = 254;

pub(in crate::people) struct Claims(pub Map<String, Value>);

impl Claims {
    pub fn subject(&self) -> &str {
        self.0.get("sub").and_then(Value::as_str).unwrap_or_default()
    }

    /// Entra ID often has the address only as the user's name.
    pub fn email(&self) -> String {
        let texts = ["email", "preferred_username"].into_iter().filter_map(|claim| self.text(claim));
        texts.into_iter().find(|text| text.contains('@')).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        ["name", "preferred_username", "email", "sub"]
            .into_iter()
            .find_map(|claim| self.text(claim))
            .unwrap_or_default()
    }

    /// A claim that is one text is one group, as Google's `hd` is.
    pub fn groups(&self, claim: &str) -> Result<Vec<String>, SignOnError> {
        let nested = || {
            let (outer, inner) = claim.split_once('.')?;
            inner.split('.').try_fold(self.0.get(outer)?, |value, name| value.get(name))
        };
        match self.0.get(claim).or_else(nested) {
            Some(Value::Array(groups)) => {
                Ok(groups.iter().filter_map(Value::as_str).map(Into::into).collect())
            }
            Some(Value::String(group)) => Ok(vec![group.clone()]),
            // Taking that for no groups would remove them from their workspaces.
            _ if self.0.get("_claim_names").is_some_and(|left_out| left_out.get(claim).is_some()) => {
                Err(SignOnError::TooManyGroups)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn text(&self, claim: &str) -> Option<String> {
        let text = self.0.get(claim)?.as_str()?.trim().chars().filter(|c| !c.is_control()).take(MAX_CHARS);
        Some(String::from_iter(text)).filter(|text| !text.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn groups_are_read_as_each_provider_sends_them() {
        let claims = json!({
            "hd": "example.com",
            "realm_access": { "roles": ["a", "b"] },
            "https://example.com/groups": ["c"],
            "_claim_names": { "groups": "src1" },
        });
        let claims = Claims(claims.as_object().unwrap().clone());
        let found = ["hd", "realm_access.roles", "https://example.com/groups", "roles"]
            .map(|claim| claims.groups(claim).unwrap().join(" "));
        assert_eq!(found, ["example.com", "a b", "c", ""]);
        assert!(matches!(claims.groups("groups"), Err(SignOnError::TooManyGroups)));
    }
}
