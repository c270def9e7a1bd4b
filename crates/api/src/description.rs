//! Joins the services' parts of the OpenAPI description, and adds what holds for every route.

use utoipa::openapi::security::{
    ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityRequirement, SecurityScheme,
};
use utoipa::openapi::{Content, Info, OpenApi, Ref, RefOr, ResponseBuilder, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::ProblemBody;

pub fn describe(parts: impl IntoIterator<Item = OpenApi>) -> OpenApi {
    let mut whole = parts.into_iter().fold(OpenApi::default(), OpenApi::merge_from);
    whole.info = Info::new("Firn", "1");
    whole.info.description = Some(
        "Short links, Snowflake IDs and click statistics. IDs are strings, and times are RFC 3339. \
         A session or the admin key picks its workspace with the header `Firn-Workspace`."
            .into(),
    );
    whole.security = Some(["key", "session"].map(|scheme| SecurityRequirement::new(scheme, [""; 0])).into());

    let components = whole.components.get_or_insert_default();
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let cookie = ApiKey::Cookie(ApiKeyValue::new(crate::auth::browser::SESSION.name));
    components.add_security_scheme("session", SecurityScheme::ApiKey(cookie));
    components.schemas.values_mut().for_each(forget_defaults);
    components.schemas.insert(ProblemBody::name().into(), ProblemBody::schema());
    let problem = Content::new(Some(Ref::from_schema_name(ProblemBody::name())));
    let problem = ResponseBuilder::new().description("An error").content("application/problem+json", problem);
    components.responses.insert("Problem".into(), problem.build().into());

    for item in whole.paths.paths.values_mut() {
        for operation in [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete]
            .into_iter()
            .flatten()
        {
            operation.responses.responses.insert("default".into(), Ref::from_response_name("Problem").into());
        }
    }
    whole
}

/// Generators take a field that has a default to be always there, and so make callers send it.
fn forget_defaults(schema: &mut RefOr<Schema>) {
    let RefOr::T(Schema::Object(object)) = schema else { return };
    for field in object.properties.values_mut() {
        match field {
            RefOr::T(Schema::Object(field)) => field.default = None,
            RefOr::T(Schema::Array(field)) => field.default = None,
            RefOr::T(Schema::OneOf(field)) => field.default = None,
            _ => {}
        }
    }
}
