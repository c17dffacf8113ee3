//! The web page's own files. They hold nobody's data, so they need no key.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum_extra::headers::{ETag, HeaderMapExt, IfNoneMatch};
use mekiki_domain::ids::sha256_hex;
use rust_embed::Embed;
use tower_http::compression::CompressionLayer;

use crate::App;
use crate::problem::Problem;

#[derive(Embed)]
#[folder = "web/assets"]
struct Assets;

const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'";

/// With the templates of every folder, so that they cost a browser no request.
static INDEX: LazyLock<String> = LazyLock::new(|| {
    let text =
        |name: &str| String::from_utf8_lossy(&Assets::get(name).expect("it is embedded").data).into_owned();
    let templates = Assets::iter().filter(|name| name.contains('/') && name.ends_with(".html"));
    text("index.html").replace("</body>", &(String::from_iter(templates.map(|name| text(&name))) + "</body>"))
});

pub(crate) fn routes() -> Router<App> {
    Router::new()
        .route("/", get(async |headers| asset("index.html", &headers)))
        .route("/docs", get(async |headers| asset("reference.html", &headers)))
        .route("/assets/{*name}", get(async |Path(name): Path<String>, headers| asset(&name, &headers)))
        // Only here: the length of a compressed answer can give away a secret in it.
        .layer(CompressionLayer::new())
}

/// A browser asks each time, so it never mixes the files of two releases.
fn asset(name: &str, request: &HeaderMap) -> Result<Response, Problem> {
    let bytes = contents(name).ok_or_else(Problem::not_found)?;
    let kind = mime_guess::from_path(name).first_raw().ok_or_else(Problem::not_found)?;
    // Weak, since it represents the compressed bytes too.
    let tag = format!("W/\"{}\"", sha256_hex(&bytes));
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-cache"),
        (header::ETAG, &tag),
    ];
    let known = request.typed_get::<IfNoneMatch>().zip(tag.parse::<ETag>().ok());
    Ok(match known.is_some_and(|(known, tag)| !known.precondition_passes(&tag)) {
        true => (StatusCode::NOT_MODIFIED, headers).into_response(),
        false => (headers, bytes).into_response(),
    })
}

fn contents(name: &str) -> Option<Cow<'static, [u8]>> {
    match name {
        "index.html" => Some(INDEX.as_bytes().into()),
        // The page reads a Fluent file's syntax tree, so it needs no parser.
        _ if name.ends_with(".ftl.json") => {
            let source = Assets::get(name.strip_suffix(".json")?)?.data;
            let tree = fluent_syntax::parser::parse_runtime(str::from_utf8(&source).ok()?).ok()?;
            Some(serde_json::to_vec(&tree).ok()?.into())
        }
        "swagger-ui-bundle.js" | "swagger-ui.css" => {
            Some(utoipa_swagger_ui::serve(name, Arc::default()).ok()??.bytes)
        }
        _ => Some(Assets::get(name)?.data),
    }
}
