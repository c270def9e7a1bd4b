//! The web app at `/app`, embedded in the program. It is a client of the public API alone.
//!
//! Its files are served below `/app/assets/VERSION/`, and every other path is the one page that loads them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use actix_web::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use actix_web::http::{Method, StatusCode};
use actix_web::web::{self, Bytes, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "web"]
struct Files;

/// Names this version of the files.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut digest = DefaultHasher::new();
    Files::iter().for_each(|name| {
        (&name, Files::get(&name).map(|file| file.metadata.sha256_hash())).hash(&mut digest)
    });
    format!("{:016x}", digest.finish())
});
const PAGE: &str = include_str!("page.html");
/// For the users' own sites, and no part of the app.
const SITE_SCRIPT: &str = include_str!("../site/conversions.js");

/// With no Trusted Types policy, the browser refuses every way of turning text into markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Among the application's data, it makes the app say that what it shows is made up.
pub struct Demo;

pub fn routes(routes: &mut ServiceConfig) {
    // Redirects pass by here, and a scope with no pattern costs them one comparison.
    routes.service(web::scope("/app").default_service(web::to(answer)));
}

async fn answer(request: HttpRequest) -> HttpResponse {
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return HttpResponse::MethodNotAllowed().insert_header(("Allow", "GET, HEAD")).finish();
    }
    if request.path() == "/app/conversions.js" {
        let tag = format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(SITE_SCRIPT));
        return file(
            &request,
            "text/javascript; charset=utf-8",
            &tag,
            "public, max-age=3600",
            SITE_SCRIPT.into(),
        );
    }
    let Some(asset) = request.path().strip_prefix("/app/assets/") else {
        let is_demo = request.app_data::<Demo>().is_some();
        let tag = format!("{}{}", *VERSION, if is_demo { "-demo" } else { "" });
        return file(
            &request,
            "text/html; charset=utf-8",
            &tag,
            "no-cache",
            page(request.path(), is_demo).into(),
        );
    };
    let (version, name) = asset.split_once('/').unwrap_or_default();
    let Some(found) = Files::get(name) else {
        return HttpResponse::NotFound().content_type("text/plain").body("The app has no such file.\n");
    };
    let media_type = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        _ => "image/svg+xml",
    };
    // During a rolling upgrade another replica's page may ask, and must not keep this version under its own name.
    let caching = if version == *VERSION { "public, max-age=31536000, immutable" } else { "no-store" };
    file(&request, media_type, &VERSION, caching, Bytes::from_owner(found.data))
}

fn page(path: &str, is_demo: bool) -> String {
    // Relative, so that it also works behind a proxy that serves Firn below a path.
    let app = match path.matches('/').count() {
        0 | 1 => "app/".into(),
        slashes => "../".repeat(slashes - 2),
    };
    let assets = format!("{app}assets/{}", *VERSION);
    // Naming every module spares the browser a round trip for each level of imports.
    let links = Files::iter().filter_map(|name| {
        let relation = match name.rsplit('.').next() {
            Some("js") => "modulepreload",
            Some("css") => "stylesheet",
            Some("svg") => "icon",
            _ => return None,
        };
        Some(format!("<link rel=\"{relation}\" href=\"{assets}/{name}\">\n"))
    });
    PAGE.replace("{links}", &links.collect::<String>())
        .replace("{assets}", &assets)
        .replace("{demo}", &is_demo.to_string())
}

fn file(request: &HttpRequest, media_type: &str, tag: &str, caching: &str, content: Bytes) -> HttpResponse {
    let tag = format!("\"{tag}\"");
    // A proxy that compresses makes the tag a weak one.
    let is_known = request
        .headers()
        .get_all(IF_NONE_MATCH)
        .filter_map(|value| value.to_str().ok())
        .any(|known| known.split(',').any(|known| known.trim().trim_start_matches("W/") == tag));
    let mut response = HttpResponse::build(if is_known { StatusCode::NOT_MODIFIED } else { StatusCode::OK });
    response
        .insert_header((ETAG, tag))
        .insert_header((CACHE_CONTROL, caching))
        .insert_header((CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((REFERRER_POLICY, "no-referrer"));
    if is_known { response.finish() } else { response.content_type(media_type).body(content) }
}
