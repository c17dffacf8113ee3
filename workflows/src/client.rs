//! The connection to Temporal, and starting workflows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mekiki_domain::ids::{AlbumId, TaskId, sha256_hex};
use mekiki_domain::job::Job;
use mekiki_domain::keepsake::{Keepsake, MusicDraft};
use mekiki_domain::monitoring::Measure;
use mekiki_domain::pipeline::Tables;
use mekiki_domain::playback::PlaybackJob;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{
    Client, ClientOptions, Connection, ConnectionOptions, GrpcCompression, TlsOptions, Url,
    WorkflowIdConflictPolicy, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::Priority;
use temporalio_common::search_attributes::{SearchAttributeUpdate, SearchAttributes};
use temporalio_sdk::opentelemetry::OpenTelemetryPlugin;
use tokio::sync::OnceCell;

use crate::keepsakes::{CheckMusic, MakeKeepsake};
use crate::medium::AnalyzeMedium;
use crate::people::RegroupAlbum;
use crate::pipelines::CheckPipeline;
use crate::playback::MakePlayback;
use crate::setup::{ALBUM, MEDIUM, PIPELINE};
use crate::tasks::RunTask;
use crate::{CPU_QUEUE, PATIENCE, priority};

#[derive(Clone)]
pub struct TemporalConfig {
    /// `https` turns TLS on.
    pub address: Url,
    pub namespace: String,
    pub api_key: Option<String>,
    pub tls: TlsOptions,
}

/// Connects when first used, so that the API takes uploads while Temporal is down.
#[derive(Clone)]
pub struct Temporal {
    config: Arc<TemporalConfig>,
    client: Arc<OnceCell<Client>>,
}

#[derive(Debug, thiserror::Error)]
#[error("Temporal: {0}")]
pub struct TemporalError(String);

impl TemporalError {
    pub(crate) fn of(error: impl ToString) -> Self {
        Self(error.to_string())
    }
}

#[derive(Clone, Copy)]
pub enum Launch {
    /// For a new generation: its id never runs twice.
    First,
    /// For a generation that Postgres calls unfinished, whatever Temporal remembers of it.
    Again,
}

impl Temporal {
    pub fn new(config: TemporalConfig) -> Self {
        Self { config: Arc::new(config), client: Arc::default() }
    }

    pub fn namespace(&self) -> &str {
        &self.config.namespace
    }

    pub async fn client(&self) -> Result<&Client, TemporalError> {
        let config = &self.config;
        let connect = || async {
            let options = ConnectionOptions::new(config.address.clone())
                .maybe_tls_options((config.address.scheme() == "https").then(|| config.tls.clone()))
                .maybe_api_key(config.api_key.clone())
                .connect_timeout(Duration::from_secs(5))
                // Payloads are a few ids, so compressing them only costs CPU.
                .grpc_compression(GrpcCompression::None)
                .build();
            let connection = Connection::connect(options).await.map_err(TemporalError::of)?;
            // Without baggage, which would put a caller's own data into histories. Workers inherit the plugin.
            let tracing = OpenTelemetryPlugin::builder().propagator(TraceContextPropagator::new()).build();
            Client::new(connection, ClientOptions::new(config.namespace.clone()).plugin(tracing).build())
                .map_err(TemporalError::of)
        };
        self.client.get_or_try_init(connect).await
    }

    /// What a GPU worker finds wrong with the pipeline, if anything.
    pub async fn check_pipeline(&self, pipeline: &Tables) -> Result<Option<String>, TemporalError> {
        let mut options = unless_running(check_id(pipeline), format!("Try pipeline {}", pipeline.name));
        options.execution_timeout = Some(PATIENCE);
        let started =
            self.client().await?.start_workflow(CheckPipeline::run, pipeline.clone(), options).await;
        started.map_err(TemporalError::of)?.get_result(Default::default()).await.map_err(TemporalError::of)
    }

    /// What a CPU worker finds wrong with the music, if anything.
    pub async fn check_music(&self, draft: MusicDraft) -> Result<Option<String>, TemporalError> {
        let summary = format!("Check music for album {}", draft.album_id);
        let options = unless_running(format!("music/{}", draft.music_id), summary);
        let mut options = for_album(options, draft.album_id, priority::CHECK, []);
        options.execution_timeout = Some(PATIENCE);
        let started = self.client().await?.start_workflow(CheckMusic::run, draft, options).await;
        started.map_err(TemporalError::of)?.get_result(Default::default()).await.map_err(TemporalError::of)
    }

    pub async fn start_task(&self, task: TaskId) -> Result<(), TemporalError> {
        let options = unless_running(format!("task/{task}"), "Feed a backfill or an import".to_owned());
        self.launch(|client| async move { client.start_workflow(RunTask::run, task, options).await }).await
    }

    pub async fn start_regrouping(&self, album: AlbumId) -> Result<(), TemporalError> {
        let options =
            unless_running(format!("people/{album}"), format!("Regroup the people of album {album}"));
        let options = for_album(options, album, priority::BULK, []);
        self.launch(|client| async move { client.start_workflow(RegroupAlbum::run, album, options).await })
            .await
    }

    pub async fn start_render(&self, keepsake: &Keepsake) -> Result<(), TemporalError> {
        let (job, summary) = (keepsake.job(), format!("Render {} {}", keepsake.kind, keepsake.id));
        let priority = if keepsake.is_from_schedule() { priority::BACKGROUND } else { priority::BULK };
        let options = for_album(unless_running(job.workflow_id(), summary), job.album_id, priority, []);
        self.launch(|client| async move { client.start_workflow(MakeKeepsake::run, job, options).await })
            .await
    }

    /// Someone is waiting to watch, so it goes before the movies and books that are queued.
    pub async fn start_playback(&self, job: PlaybackJob) -> Result<(), TemporalError> {
        let options = unless_running(job.workflow_id(), format!("Copy video {} for browsers", job.medium_id));
        let options = for_album(options, job.album_id, priority::CHECK, []);
        self.launch(|client| async move { client.start_workflow(MakePlayback::run, job, options).await })
            .await
    }

    pub async fn start(&self, job: &Job, launch: Launch) -> Result<(), TemporalError> {
        self.start_if_lost(job, launch).await.map(drop)
    }

    /// Says whether it had to be started.
    pub async fn start_if_lost(&self, job: &Job, launch: Launch) -> Result<bool, TemporalError> {
        let priority = match job {
            Job { shadow: true, .. } => priority::BACKGROUND,
            Job { bulk: true, .. } => priority::BULK,
            _ => priority::UPLOAD,
        };
        let summary = format!("Analyse medium {} with {}", job.medium_id, job.pipeline);
        let attributes =
            [MEDIUM.value_set(job.medium_id.to_string()), PIPELINE.value_set(job.pipeline.clone())];
        let mut options =
            for_album(unless_running(job.workflow_id(), summary), job.album_id, priority, attributes);
        if let Launch::First = launch {
            options.id_reuse_policy = WorkflowIdReusePolicy::RejectDuplicate;
        }
        options.id_conflict_policy = WorkflowIdConflictPolicy::Fail;
        // Where a CPU worker shares this process, the first workflow task skips the queue. Activities still wait their turn.
        options.enable_eager_workflow_start = true;
        self.launch_new(|client| async move {
            client.start_workflow(AnalyzeMedium::run, job.clone(), options).await
        })
        .await
    }

    async fn launch<T, F: Future<Output = Result<T, WorkflowStartError>>>(
        &self,
        start: impl FnOnce(Client) -> F,
    ) -> Result<(), TemporalError> {
        self.launch_new(start).await.map(drop)
    }

    async fn launch_new<T, F: Future<Output = Result<T, WorkflowStartError>>>(
        &self,
        start: impl FnOnce(Client) -> F,
    ) -> Result<bool, TemporalError> {
        metered(async {
            match start(self.client().await?.clone()).await {
                Ok(_) => Ok(true),
                Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
                Err(error) => Err(TemporalError::of(error)),
            }
        })
        .await
    }
}

pub(crate) async fn metered<T>(
    call: impl Future<Output = Result<T, TemporalError>>,
) -> Result<T, TemporalError> {
    let (began, outcome) = (Instant::now(), call.await);
    metrics::histogram!(Measure::CallTime.name(), "dependency" => "temporal").record(began.elapsed());
    metrics::counter!(Measure::CallErrors.name(), "dependency" => "temporal")
        .increment(outcome.is_err().into());
    outcome
}

/// Starting a workflow whose id is running does nothing. One that has ended runs again.
fn unless_running(id: String, summary: String) -> WorkflowStartOptions {
    WorkflowStartOptions::new(CPU_QUEUE, id)
        .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
        .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicate)
        .static_summary(summary)
        .build()
}

/// Albums take turns within a priority.
fn for_album(
    mut options: WorkflowStartOptions,
    album: AlbumId,
    priority: u32,
    attributes: impl IntoIterator<Item = SearchAttributeUpdate>,
) -> WorkflowStartOptions {
    options.priority = Priority::builder().priority_key(priority).fairness_key(album.to_string()).build();
    let attributes = [ALBUM.value_set(album.to_string())].into_iter().chain(attributes);
    options.search_attributes = Some(SearchAttributes::new(attributes));
    options
}

/// Two files that claim one name must not share a verdict.
pub(crate) fn check_id(pipeline: &Tables) -> String {
    format!("pipeline/{}/{}", pipeline.name, &sha256_hex(format!("{pipeline:?}"))[..16])
}
