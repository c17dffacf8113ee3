//! HTTP, keys and OpenAPI. Each handler sits with its request and response types, and its doc
//! comment is its description in the OpenAPI document.

pub mod albums;
mod auth;
pub mod body;
pub mod capacity;
mod changes;
pub mod corrections;
mod document;
mod drawn_faces;
mod export;
mod external_ids;
mod failures;
mod files;
pub mod keepsakes;
pub mod keys;
mod media;
mod page;
mod paging;
pub mod people;
mod pipelines;
mod playback;
pub mod problem;
pub mod references;
mod requests;
mod review;
pub mod rollouts;
pub mod search;
mod selections;
mod session;
mod slots;
mod status;
pub mod step_keys;
mod steps;
pub mod tasks;
mod trace;
mod undo;
pub mod uploads;
pub mod verdicts;
mod waiting;
mod words;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::Response;
use axum::{Extension, Router, middleware};
use mekiki_domain::access::BucketFolder;
use mekiki_domain::job::Job;
use mekiki_domain::monitoring::Prices;
use mekiki_monitoring::Monitor;
use mekiki_steps::{Kinds, ModelFolders};
use mekiki_store::Store;
use mekiki_workflows::{Launch, Temporal, TemporalError};
use opentelemetry::context::FutureExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use utoipa_axum::router::OpenApiRouter;

use crate::document::Document;
use crate::slots::UploadSlots;

const LARGEST_JSON_BODY: usize = 256 << 10;
/// How long requests in flight get to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(20);
/// After this, starting a workflow is left to the reconciler.
const START_TIMEOUT: Duration = Duration::from_secs(3);
const START_WAIT: Duration = Duration::from_millis(500);

pub struct ApiConfig {
    pub admin_key: String,
    /// Signs a browser in as the admin, and does nothing else.
    pub sign_in_token: Option<String>,
    /// Where the page's links to workflows lead.
    pub temporal_ui: Option<String>,
    /// The S3 folders whose objects may be registered.
    pub sources: Vec<BucketFolder>,
    /// Whether the admin key may register files on this machine, which the workers must share.
    pub local_files: bool,
    pub concurrent_uploads: usize,
    /// For the model that reads the words of a search.
    pub models: ModelFolders,
    /// Whether to load that before the first search.
    pub preloads: bool,
    pub monitor: Arc<Monitor>,
    pub prices: Prices,
}

struct Context {
    store: Store,
    temporal: Temporal,
    config: ApiConfig,
    kinds: Kinds,
    slots: UploadSlots,
    reading_words: Arc<Semaphore>,
    starts: TaskTracker,
    stop: CancellationToken,
}

type App = Arc<Context>;

/// Serves until `stop` is cancelled, and then drains.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    temporal: Temporal,
    config: ApiConfig,
    stop: CancellationToken,
) {
    let (slots, starts) = (UploadSlots::new(config.concurrent_uploads), TaskTracker::new());
    let app = Arc::new(Context {
        store,
        temporal,
        config,
        kinds: Kinds::default(),
        reading_words: Arc::new(Semaphore::new(words::AT_ONCE)),
        slots,
        starts: starts.clone(),
        stop: stop.clone(),
    });
    tokio::select! {
        () = mekiki_http::serve(listener, router(app.clone()), stop.clone()) => {}
        never = app.keep_words_ready() => never,
        () = async { stop.cancelled().await; tokio::time::sleep(DRAIN).await } => {}
    }
    starts.close();
    starts.wait().await;
}

fn router(app: App) -> Router {
    let (router, described) = OpenApiRouter::with_openapi(document::outline())
        .merge(albums::routes())
        .merge(keys::routes())
        .merge(uploads::routes())
        .merge(references::routes())
        .merge(capacity::routes())
        .merge(media::routes())
        .merge(corrections::routes())
        .merge(selections::routes())
        .merge(files::routes())
        .merge(playback::routes())
        .merge(changes::routes())
        .merge(export::routes())
        .merge(failures::routes())
        .merge(keepsakes::routes())
        .merge(people::routes())
        .merge(review::routes())
        .merge(drawn_faces::routes())
        .merge(undo::routes())
        .merge(search::routes())
        .merge(session::routes())
        .merge(pipelines::routes())
        .merge(verdicts::routes())
        .merge(step_keys::routes())
        .merge(rollouts::routes())
        .merge(tasks::routes())
        .merge(status::routes())
        .merge(trace::routes())
        // Applies to every route above, so a new one cannot be left open.
        .route_layer(middleware::from_fn_with_state(app.clone(), auth::identify_caller))
        .merge(steps::routes())
        .merge(status::probe_routes())
        .merge(session::sign_in_route())
        .merge(document::routes())
        .route_layer(middleware::from_fn(document::refuse_unknown_parameters))
        .route_layer(middleware::from_fn(requests::name_route))
        .split_for_parts();
    let routed = router.merge(page::routes()).with_state(app.clone());
    // A router's own layers run after it has chosen the route, which is too late to change the path.
    Router::new()
        .fallback_service(routed)
        .layer(middleware::from_fn_with_state(app, external_ids::resolve_in_path))
        .layer(Extension(Arc::new(Document::complete(described))))
        .layer(DefaultBodyLimit::max(LARGEST_JSON_BODY))
        .layer(middleware::map_response(problem::for_any_error))
        .layer(middleware::map_response(keep_private))
        .layer(middleware::from_fn(requests::follow))
}

/// Nothing is sniffed, run as a page, or kept by a cache, unless its handler says otherwise.
async fn keep_private(mut response: Response) -> Response {
    for (name, value) in [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
        // SameSite does not keep a cookie from pages on another port of this host.
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

impl Context {
    async fn start(&self, job: Option<Job>) {
        let (Some(job), temporal) = (job, self.temporal.clone()) else { return };
        self.launch(job.workflow_id(), async move { temporal.start(&job, Launch::First).await }).await;
    }

    /// The work's row is durable, so the caller need not hear that Temporal is down. It waits a moment,
    /// which keeps a burst of uploads from outrunning Temporal.
    async fn launch(
        &self,
        workflow: String,
        start: impl Future<Output = Result<(), TemporalError>> + Send + 'static,
    ) {
        let starting = async move {
            let error = match tokio::time::timeout(START_TIMEOUT, start).await {
                Ok(Ok(())) => return,
                Ok(Err(error)) => error.to_string(),
                Err(_) => "Temporal did not answer".to_owned(),
            };
            tracing::warn!(workflow, "left to the reconciler: {error}");
        };
        let starting = self.starts.spawn(starting.with_current_context().in_current_span());
        tokio::time::timeout(START_WAIT, starting).await.ok();
    }
}
