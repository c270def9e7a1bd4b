//! A client that was written against an earlier OpenAPI file or `proto/` must keep working.

use std::path::Path;

use firn_testbed::servers::tools;
use firn_testbed::workspace_root;
use serde_json::{Value, json};

use super::{read_json, versions};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// What was accepted must still be.
    In,
    /// What was promised must still come.
    Out,
}

struct Comparison<'a> {
    earlier: &'a Value,
    now: &'a Value,
    breaks: Vec<String>,
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A lone value is a list of one.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        lone => std::slice::from_ref(lone),
    }
}

fn resolved<'a>(document: &'a Value, value: &'a Value) -> &'a Value {
    value["$ref"].as_str().map_or(value, |place| resolved(document, document.pointer(&place[1..]).unwrap()))
}

fn breaks(earlier: &Value, now: &Value) -> Vec<String> {
    let mut comparison = Comparison { earlier, now, breaks: Vec::new() };
    for (path, methods) in entries(&earlier["paths"]) {
        for (method, operation) in entries(methods) {
            comparison.operation(&format!("{method} {path}"), operation, &now["paths"][path][method]);
        }
    }
    comparison.breaks
}

impl Comparison<'_> {
    fn require(&mut self, holds: bool, place: &str, otherwise: &str) {
        self.breaks.extend((!holds).then(|| format!("{place}: {otherwise}")));
    }

    fn operation(&mut self, place: &str, earlier: &Value, now: &Value) {
        if now.is_null() {
            return self.require(false, place, "it is gone");
        }
        let twin = |of: &Value, among: &Value| {
            let is_twin = |other: &&Value| other["name"] == of["name"] && other["in"] == of["in"];
            items(&among["parameters"]).iter().find(is_twin).cloned().unwrap_or_default()
        };
        for parameter in items(&earlier["parameters"]) {
            self.schema(
                &format!("{place} {}", parameter["name"]),
                &parameter["schema"],
                &twin(parameter, now)["schema"],
                Way::In,
            );
        }
        for parameter in items(&now["parameters"]).iter().filter(|parameter| parameter["required"] == true) {
            self.require(
                twin(parameter, earlier)["required"] == true,
                place,
                "a parameter is newly required",
            );
        }
        let answers = entries(&earlier["responses"])
            .map(|(status, answer)| (status.as_str(), answer, &now["responses"][status], Way::Out));
        for (part, earlier, now, way) in
            answers.chain([("body", &earlier["requestBody"], &now["requestBody"], Way::In)])
        {
            let (earlier, now, place) =
                (resolved(self.earlier, earlier), resolved(self.now, now), format!("{place} {part}"));
            self.require(earlier.is_null() || !now.is_null(), &place, "it is gone");
            for (media_type, content) in entries(&earlier["content"]) {
                self.require(now["content"].get(media_type).is_some(), &place, "a media type is gone");
                self.schema(&place, &content["schema"], &now["content"][media_type]["schema"], way);
            }
        }
    }

    fn schema(&mut self, place: &str, earlier: &Value, now: &Value, way: Way) {
        let (earlier, now) = (resolved(self.earlier, earlier), resolved(self.now, now));
        if earlier.is_null() || now.is_null() {
            return self.require(earlier.is_null(), place, "it is gone");
        }
        // Every value of the narrow one must fit the wide one.
        let (narrow, wide) = if way == Way::In { (earlier, now) } else { (now, earlier) };
        let within = |part: &[Value], whole: &[Value]| part.iter().all(|item| whole.contains(item));
        for keyword in ["type", "enum"] {
            let fits = wide[keyword].is_null()
                || (!narrow[keyword].is_null() && within(items(&narrow[keyword]), items(&wide[keyword])));
            self.require(fits, place, &format!("its {keyword} has changed"));
        }
        self.require(
            within(items(&wide["required"]), items(&narrow["required"])),
            place,
            "what it requires has changed",
        );
        for (keyword, sign) in [
            ("maximum", 1.0),
            ("maxLength", 1.0),
            ("maxItems", 1.0),
            ("minimum", -1.0),
            ("minLength", -1.0),
            ("minItems", -1.0),
        ] {
            let bound = |schema: &Value| schema[keyword].as_f64().map_or(f64::INFINITY, |bound| bound * sign);
            self.require(
                way == Way::Out || bound(earlier) <= bound(now),
                place,
                &format!("its {keyword} is stricter"),
            );
        }
        for (field, schema) in entries(&earlier["properties"]) {
            self.schema(&format!("{place}.{field}"), schema, &now["properties"][field], way);
        }
        for keyword in
            ["items", "additionalProperties"].into_iter().filter(|keyword| earlier[keyword].is_object())
        {
            self.schema(&format!("{place}[]"), &earlier[keyword], &now[keyword], way);
        }
        for keyword in ["oneOf", "anyOf", "allOf"] {
            for (n, schema) in items(&earlier[keyword]).iter().enumerate() {
                self.schema(place, schema, &now[keyword][n], way);
            }
        }
    }
}

#[test]
fn the_api_has_only_grown() {
    let now = read_json(&workspace_root().join("services/id-gen/openapi.json"));
    for version in versions() {
        assert_eq!(
            breaks(&read_json(&version.join("openapi.json")), &now),
            [""; 0],
            "since {}",
            version.display()
        );
    }
}

#[test]
fn a_change_that_would_break_a_client_is_noticed_and_an_addition_is_not() {
    let earlier = read_json(&workspace_root().join("services/id-gen/openapi.json"));
    let after = |place: &str, field: &str, value: Value| {
        let mut now = earlier.clone();
        now.pointer_mut(place).unwrap()[field] = value;
        breaks(&earlier, &now).join("\n")
    };
    let list = "/paths/~1api~1v1~1links/get";
    for (place, field, value, notice) in [
        ("/paths", "/api/v1/bulk", json!(null), "post /api/v1/bulk: it is gone"),
        (list, "parameters", json!([]), "\"tag\": it is gone"),
        (&format!("{list}/parameters/0"), "required", json!(true), "newly required"),
        ("/components/schemas/Link/properties", "short_url", json!(null), "short_url: it is gone"),
        ("/components/schemas/Link", "required", json!([]), "what it requires"),
        ("/components/schemas/Id", "type", json!("integer"), "id: its type"),
        ("/components/schemas/NewLink", "required", json!(["url", "title"]), "what it requires"),
        ("/components/schemas/NewLink/properties/title", "maxLength", json!(10), "maxLength is stricter"),
        ("/components/schemas/Strategy", "enum", json!(["snowflake"]), "its enum"),
    ] {
        assert!(after(place, field, value).contains(notice), "{place}/{field}");
    }
    assert_eq!(after("/components/schemas/Link/properties", "colour", json!({ "type": "string" })), "");
    assert_eq!(after("/components/schemas/NewLink/properties/title", "maxLength", json!(2000)), "");
}

#[test]
#[ignore = "needs buf: run `cargo xtask test`"]
fn with_buf_the_protos_have_only_grown() {
    let compare = |now: &Path, earlier: &Path| {
        tools::run(tools::command("buf").unwrap().arg("breaking").arg(now).arg("--against").arg(earlier))
    };
    for version in versions() {
        compare(&workspace_root().join("proto"), &version.join("proto")).unwrap();
    }
    let (broken, clicks) = (tempfile::tempdir().unwrap(), "proto/firn/clicks/v1/clicks.proto");
    tools::run(
        std::process::Command::new("cp").arg("-r").arg(workspace_root().join("proto")).arg(broken.path()),
    )
    .unwrap();
    let text = std::fs::read_to_string(broken.path().join(clicks)).unwrap();
    std::fs::write(broken.path().join(clicks), text.replace("fixed64 link_id", "string link_id")).unwrap();
    assert!(
        compare(&broken.path().join("proto"), &workspace_root().join("proto"))
            .unwrap_err()
            .to_string()
            .contains("link_id")
    );
}
