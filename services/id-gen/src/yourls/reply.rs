//! An answer in each of YOURLS's formats, and the one table from problems to its refusals.

use std::fmt::Write;
use std::time::Duration;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use firn_api::Problem;
use firn_api::problem::retry_after;
use serde_json::{Value, json};

use super::parameters::Parameters;

pub(super) enum Format {
    Xml,
    Json,
    /// With the function to call.
    Jsonp(String),
    Text,
}

pub(super) struct Reply {
    status: StatusCode,
    wait: Option<Duration>,
    fields: Value,
    text: String,
}

impl Format {
    pub fn asked_for(parameters: &Parameters) -> Result<Self, Problem> {
        Ok(match parameters.get("format") {
            None | Some("xml") => Self::Xml,
            Some("json") => Self::Json,
            Some("jsonp") => {
                let name = callback(parameters).unwrap_or("yourls_callback");
                if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)) {
                    return Err(Problem::invalid(
                        "callback",
                        "a function's name holds only letters, digits and _ $ .",
                    ));
                }
                Self::Jsonp(name.into())
            }
            // One plugin asks for `JSON`, and counts on this.
            Some(_) => Self::Text,
        })
    }
}

impl Reply {
    /// `text` is the whole answer in the plain format.
    pub fn new(fields: Value, text: impl Into<String>) -> Self {
        Self { status: StatusCode::OK, wait: None, fields, text: text.into() }
    }

    pub fn success(mut fields: Value, text: impl Into<String>) -> Self {
        (fields["message"], fields["statusCode"]) = ("success".into(), "200".into());
        Self::new(fields, text)
    }

    pub fn refusal(problem: &Problem, parameters: &Parameters) -> Self {
        let body = problem.report();
        let (status, code) = match (body.status, body.code.as_str(), body.field.as_deref()) {
            (401 | 403, ..) => (StatusCode::FORBIDDEN, None),
            (409 | 422, _, Some("code")) => (StatusCode::BAD_REQUEST, Some("error:keyword")),
            (422, "self_link", _) => (StatusCode::BAD_REQUEST, Some("error:noloop")),
            (422, _, Some("url")) => (StatusCode::BAD_REQUEST, Some("error:nourl")),
            (422, ..) => (StatusCode::BAD_REQUEST, None),
            _ => (problem.status(), None),
        };
        let message = match (status, body.field.as_deref().zip(body.detail.split_once(": "))) {
            (StatusCode::NOT_FOUND, _) => "Error: short URL not found".into(),
            // Firn's names for the fields are not the client's.
            (_, Some(("code" | "orderBy" | "itemsPerPage", (_, cause)))) => format!("Error: {cause}"),
            _ => format!("Error: {}", body.detail),
        };
        let mut fields =
            json!({ "message": message, "errorCode": status.as_str(), "statusCode": status.as_str() });
        let action = parameters.get("action");
        if action == Some("shorturl") {
            fields["status"] = "fail".into();
        }
        match (status, code) {
            (_, Some(code)) => fields["code"] = code.into(),
            (StatusCode::FORBIDDEN, _) => {
                fields["callback"] = callback(parameters).unwrap_or_default().into()
            }
            (StatusCode::NOT_FOUND, _) if action == Some("expand") => {
                fields["keyword"] = parameters.get("shorturl").into();
                // YOURLS sends none, but `pyourls3` needs one to report the cause.
                fields["code"] = "error:notfound".into();
            }
            _ => {}
        }
        // A client may take any plain text for its short URL.
        let text = if action == Some("shorturl") && status == StatusCode::BAD_REQUEST {
            String::new()
        } else {
            message
        };
        Self { status, wait: problem.wait(), fields, text }
    }

    pub fn into_response(self, format: &Format) -> HttpResponse {
        let (media_type, body) = match format {
            Format::Json => ("application/json", self.fields.to_string()),
            Format::Jsonp(name) => ("application/javascript", format!("{name}({})", self.fields)),
            Format::Text => ("text/plain", self.text),
            Format::Xml => {
                let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
                write_element(&mut xml, "root", &self.fields);
                ("application/xml", xml)
            }
        };
        let mut response = HttpResponse::build(self.status);
        self.wait.map(|wait| response.insert_header(retry_after(wait)));
        response.content_type(format!("{media_type}; charset=utf-8")).body(body)
    }
}

fn callback(parameters: &Parameters) -> Option<&str> {
    parameters.get("callback").or(parameters.get("jsonp"))
}

fn write_element(xml: &mut String, name: &str, value: &Value) {
    // XML has no way to hold these.
    let is_forbidden = |letter| matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    let _ = write!(xml, "<{name}>");
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| write_element(xml, name, value)),
        Value::String(text) => {
            xml.push_str(&quick_xml::escape::escape(text.replace(is_forbidden, "\u{fffd}")))
        }
        Value::Null => {}
        other => xml.push_str(&other.to_string()),
    }
    let _ = write!(xml, "</{name}>");
}
