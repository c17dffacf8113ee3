//! The connection to Temporal, and starting a medium's workflow.

use std::sync::Arc;
use std::time::Duration;

use mekiki_domain::ids::{AlbumId, TaskId, sha256_hex};
use mekiki_domain::job::Job;
use mekiki_domain::pipeline::Pipeline;
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{
    Client, ClientOptions, Connection, ConnectionOptions, GrpcCompression, TlsOptions, Url,
    WorkflowIdConflictPolicy, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::Priority;
use temporalio_common::search_attributes::SearchAttributes;
use tokio::sync::OnceCell;

use crate::medium::AnalyzeMedium;
use crate::people::RegroupAlbum;
use crate::pipelines::{CheckPipeline, PATIENCE};
use crate::setup::{ALBUM, MEDIUM, PIPELINE};
use crate::tasks::RunTask;
use crate::{CPU_QUEUE, priority};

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
            Client::new(connection, ClientOptions::new(config.namespace.clone()).build())
                .map_err(TemporalError::of)
        };
        self.client.get_or_try_init(connect).await
    }

    /// What a GPU worker finds wrong with the pipeline, if anything.
    pub async fn check_pipeline(&self, pipeline: &Pipeline) -> Result<Option<String>, TemporalError> {
        let options = WorkflowStartOptions::new(CPU_QUEUE, check_id(pipeline))
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicate)
            .execution_timeout(PATIENCE)
            .static_summary(format!("Try pipeline {}", pipeline.name));
        let started =
            self.client().await?.start_workflow(CheckPipeline::run, pipeline.clone(), options.build()).await;
        started.map_err(TemporalError::of)?.get_result(Default::default()).await.map_err(TemporalError::of)
    }

    /// Does nothing where the task's workflow is running.
    pub async fn start_task(&self, task: TaskId) -> Result<(), TemporalError> {
        let options = WorkflowStartOptions::new(CPU_QUEUE, format!("task/{task}"))
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicate)
            .static_summary("Feed a backfill or an import".to_owned());
        self.client()
            .await?
            .start_workflow(RunTask::run, task, options.build())
            .await
            .map(drop)
            .map_err(TemporalError::of)
    }

    /// Does nothing where the album is being regrouped.
    pub async fn start_regrouping(&self, album: AlbumId) -> Result<(), TemporalError> {
        let options = WorkflowStartOptions::new(CPU_QUEUE, format!("people/{album}"))
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .id_reuse_policy(WorkflowIdReusePolicy::AllowDuplicate)
            .priority(
                Priority::builder().priority_key(priority::BULK).fairness_key(album.to_string()).build(),
            )
            .static_summary(format!("Regroup the people of album {album}"))
            .search_attributes(SearchAttributes::new([ALBUM.value_set(album.to_string())]))
            .build();
        self.client()
            .await?
            .start_workflow(RegroupAlbum::run, album, options)
            .await
            .map(drop)
            .map_err(TemporalError::of)
    }

    /// Does nothing where the job's workflow is running.
    pub async fn start(&self, job: &Job, launch: Launch) -> Result<(), TemporalError> {
        let priority = Priority::builder()
            .priority_key(match job {
                Job { shadow: true, .. } => priority::SHADOW,
                Job { bulk: true, .. } => priority::BULK,
                _ => priority::UPLOAD,
            })
            .fairness_key(job.album_id.to_string())
            .build();
        let options = WorkflowStartOptions::new(CPU_QUEUE, job.workflow_id())
            .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
            .id_reuse_policy(match launch {
                Launch::First => WorkflowIdReusePolicy::RejectDuplicate,
                Launch::Again => WorkflowIdReusePolicy::AllowDuplicate,
            })
            .priority(priority)
            .static_summary(format!("Analyse medium {} with {}", job.medium_id, job.pipeline))
            .search_attributes(SearchAttributes::new([
                ALBUM.value_set(job.album_id.to_string()),
                MEDIUM.value_set(job.medium_id.to_string()),
                PIPELINE.value_set(job.pipeline.clone()),
            ]))
            .build();
        match self.client().await?.start_workflow(AnalyzeMedium::run, job.clone(), options).await {
            Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
            Err(error) => Err(TemporalError::of(error)),
        }
    }
}

/// Two files that claim one name must not share a verdict.
pub(crate) fn check_id(pipeline: &Pipeline) -> String {
    format!("pipeline/{}/{}", pipeline.name, &sha256_hex(pipeline.versions().concat())[..16])
}
