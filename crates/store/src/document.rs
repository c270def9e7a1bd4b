//! Records as the stores hold them: JSON, which a later version may have added to. This version reads what it
//! understands, and an edit changes only that, so the rest is written back as it was.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Result;

pub trait Readable: Serialize + DeserializeOwned {
    /// Reads JSON that does not deserialise as it stands. What is not understood must open nothing.
    fn salvage(json: Value) -> Option<Self>;
}

/// A record, and its stored text.
#[derive(Debug, Clone)]
pub struct Document<T> {
    value: T,
    text: String,
}

impl<T: Readable> Document<T> {
    pub fn of(value: T) -> Result<Self> {
        Ok(Self { text: serde_json::to_string(&value)?, value })
    }

    pub fn read(text: String) -> Result<Self> {
        Ok(Self { value: decode(&text)?, text })
    }

    pub fn value(&self) -> &T {
        &self.value
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_value(self) -> T {
        self.value
    }

    /// The text of `new`, with all that this record's text holds and this version does not understand.
    pub fn edited(&self, new: &T) -> Result<String> {
        let (understood, new) = (serde_json::to_value(&self.value)?, serde_json::to_value(new)?);
        Ok(merge(serde_json::from_str(&self.text)?, &understood, new).to_string())
    }
}

pub(crate) fn decode<T: Readable>(text: &str) -> Result<T> {
    serde_json::from_str(text)
        .or_else(|error| serde_json::from_str(text).ok().and_then(T::salvage).ok_or(error.into()))
}

/// For a list, which one unreadable record must not fail.
pub(crate) fn decode_or_skip<T: Readable>(text: &str) -> Option<T> {
    let decoded = decode(text);
    if decoded.is_err() {
        tracing::warn!(record = name_of(text), "a stored record cannot be read, and is left out of lists");
    }
    decoded.ok()
}

/// Enough to find a record by, and nothing secret.
pub(crate) fn name_of(text: &str) -> String {
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    let named = ["code", "name", "domain", "id", "version"]
        .into_iter()
        .find_map(|field| Some((field, json.get(field)?)));
    named.map_or("one with no name".into(), |(field, value)| format!("{field} {:.120}", value.to_string()))
}

/// Applies to `stored` the difference between `understood`, which is how it was read, and `new`.
fn merge(stored: Value, understood: &Value, new: Value) -> Value {
    match (stored, understood, new) {
        (stored, _, new) if new == *understood => stored,
        (Value::Object(stored), Value::Object(understood), Value::Object(new)) => {
            merge_fields(stored, understood, new).into()
        }
        // Items are told apart by their names, as rules are.
        (Value::Array(stored), Value::Array(understood), Value::Array(new))
            if stored.len() == understood.len() =>
        {
            let carry_over = |item: Value| {
                let is_namesake =
                    |old: &Value| item.get("name").is_some_and(|name| old.get("name") == Some(name));
                match understood.iter().position(is_namesake) {
                    Some(at) => merge(stored[at].clone(), &understood[at], item),
                    None => item,
                }
            };
            new.into_iter().map(carry_over).collect()
        }
        (_, _, new) => new,
    }
}

fn merge_fields(
    mut stored: Map<String, Value>,
    understood: &Map<String, Value>,
    mut new: Map<String, Value>,
) -> Map<String, Value> {
    // An empty object is not written, but may have held what was not understood.
    let empty = Value::Object(Map::new());
    for (name, old) in understood {
        if old.is_object() && !new.contains_key(name) {
            new.insert(name.clone(), empty.clone());
        } else if !new.contains_key(name) {
            stored.shift_remove(name);
        }
    }
    for (name, value) in new {
        let old = understood.get(&name).or(value.is_object().then_some(&empty));
        match (stored.get_mut(&name), old) {
            (Some(field), Some(old)) => *field = merge(field.take(), old, value),
            _ => _ = stored.insert(name, value),
        }
    }
    stored
}
