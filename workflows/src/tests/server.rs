//! A Temporal server, and workers whose activities only answer.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use mekiki_domain::ids::{AlbumId, MediumId, TaskId};
use mekiki_domain::job::Job;
use mekiki_domain::keepsake::{MusicDraft, RenderJob};
use mekiki_domain::pipeline::Tables;
use mekiki_domain::plan::{ExternalStep, Stage};
use mekiki_domain::playback::PlaybackJob;
use temporalio_client::{UntypedWorkflow, WorkflowHistory};
use temporalio_common::data_converters::RawValue;
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{ApplicationFailure, Runtime, Worker, WorkerOptions};
use tokio::process::{Child, Command};

use crate::medium::{ExternalTask, Outcome, Prepared, StepsOfJob, declared as steps};
use crate::unreplayable::replay_fault;
use crate::{
    CPU_QUEUE, GPU_QUEUE, Launch, Temporal, TemporalConfig, keepsakes, people, pipelines, tasks, upkeep,
};

pub struct Server {
    pub temporal: Temporal,
    _process: Child,
}

impl Server {
    pub async fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = Command::new("temporal");
        command.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &port]);
        // By default no timer fires in under a second.
        command.args(["--dynamic-config-value", r#"history.timerProcessorMaxTimeShift="5ms""#]);
        command.env("TEMPORAL_VERSION_CHECK_DISABLED", "1").stdout(Stdio::null()).stderr(Stdio::null());
        let process = command.kill_on_drop(true).spawn().expect("temporal is on PATH");
        let address = format!("http://127.0.0.1:{port}").parse().unwrap();
        let temporal = Temporal::new(TemporalConfig {
            address,
            namespace: "default".into(),
            api_key: None,
            tls: Default::default(),
        });
        eventually(async || temporal.ensure_search_attributes().await.is_ok()).await;
        Self { temporal, _process: process }
    }

    /// Runs a worker on this thread for as long as `work` takes.
    pub async fn with_worker<T>(&self, queue: &str, work: impl Future<Output = T>) -> T {
        let mut options = worker_options(queue);
        options.register_activities(Answers::default());
        if queue == CPU_QUEUE {
            crate::register_workflows(&mut options).unwrap();
        }
        self.with_options(options, work).await
    }

    /// Runs the workflow until it waits for a GPU worker.
    pub async fn begin(&self, job: &Job) {
        eventually(async || self.temporal.start(job, Launch::First).await.is_ok()).await;
        eventually(async || self.history(&job.workflow_id()).await.contains(GPU_QUEUE)).await;
    }

    pub async fn with_options<T>(&self, options: WorkerOptions, work: impl Future<Output = T>) -> T {
        let runtime = Runtime::from_current_tokio(Default::default()).unwrap();
        let mut worker =
            Worker::new(&runtime, self.temporal.client().await.unwrap().clone(), options).unwrap();
        let shut_down = worker.shutdown_handle();
        let (ran, outcome) = tokio::join!(worker.run(), async {
            let outcome = work.await;
            shut_down();
            outcome
        });
        ran.unwrap();
        outcome
    }

    /// The JSON of a workflow's latest run.
    pub async fn history(&self, id: &str) -> String {
        let handle = self.temporal.client().await.unwrap().get_workflow_handle::<UntypedWorkflow>(id);
        String::from_utf8(handle.fetch_history(Default::default()).to_json().await.unwrap()).unwrap()
    }

    pub async fn succeeds(&self, id: &str) -> bool {
        let handle = self.temporal.client().await.unwrap().get_workflow_handle::<UntypedWorkflow>(id);
        tokio::time::timeout(Duration::from_secs(120), handle.get_result(Default::default()))
            .await
            .unwrap()
            .is_ok()
    }
}

pub fn worker_options(queue: &str) -> WorkerOptions {
    WorkerOptions::new(queue).client_identity_override("worker".to_owned()).build()
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..1200 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("gave up waiting");
}

pub async fn events(history: &str) -> Vec<HistoryEvent> {
    WorkflowHistory::from_json(history.as_bytes()).unwrap().into_events().await.unwrap()
}

pub async fn replays(history: &str) -> bool {
    replay_fault(events(history).await).await.unwrap().is_none()
}

pub fn histories() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "histories"].iter().collect()
}

/// Saves it only with `MEKIKI_RECORD_HISTORIES=LABEL`, under that label.
pub fn record(name: &str, history: &str) {
    if let Ok(label) = std::env::var("MEKIKI_RECORD_HISTORIES") {
        std::fs::write(histories().join(format!("{name}-{label}.json")), history).unwrap();
    }
}

/// The pipeline's name says how its steps answer.
pub fn job(pipeline: &str) -> Job {
    Job {
        album_id: AlbumId::random(),
        medium_id: MediumId::random(),
        pipeline: pipeline.into(),
        generation: 1,
        bulk: false,
        shadow: false,
    }
}

#[derive(Default)]
pub struct Answers {
    feedings: AtomicU64,
    plannings: AtomicU64,
}

#[activities]
impl Answers {
    #[activity(definition = steps::Prepare)]
    pub async fn prepare(_: ActivityContext, job: Job) -> Result<Prepared, ActivityError> {
        let core =
            Stage { built_in: ["faces", "pose", "scene"].map(String::from).into(), external: Vec::new() };
        let external = |name: &str, queue: &str, wait_seconds| Stage {
            built_in: Vec::new(),
            external: vec![ExternalStep {
                name: name.into(),
                queue: queue.into(),
                timeout_seconds: 60,
                wait_seconds,
                heartbeat_seconds: (name == "silent").then_some(1),
            }],
        };
        match job.pipeline.as_str() {
            "rejected" => {
                Err(ActivityError::Application(Box::new(ApplicationFailure::non_retryable("damaged"))))
            }
            "superseded" => Ok(Prepared::Superseded),
            "stored" => Ok(Prepared::Plan(Vec::new())),
            "external" => Ok(Prepared::Plan(vec![core, external("text", CPU_QUEUE, None)])),
            "late" => Ok(Prepared::Plan(vec![core, external("text", "unserved", Some(1))])),
            "silent" => Ok(Prepared::Plan(vec![core, external("silent", CPU_QUEUE, None)])),
            "broken" => Ok(Prepared::Plan(vec![external("broken", CPU_QUEUE, None), core])),
            _ => Ok(Prepared::Plan(vec![core])),
        }
    }

    #[activity(definition = steps::BestShot)]
    pub async fn best_shot(_: ActivityContext, _job: Job) -> Result<Outcome, ActivityError> {
        Ok(Outcome::Published)
    }

    #[activity(definition = steps::RunSteps)]
    pub async fn run_steps(_: ActivityContext, _steps: StepsOfJob) -> Result<(), ActivityError> {
        Ok(())
    }

    #[activity(definition = steps::Analyze)]
    pub async fn analyze(_: ActivityContext, task: ExternalTask) -> Result<RawValue, ActivityError> {
        match task.step.as_str() {
            "broken" => {
                Err(ActivityError::Application(Box::new(ApplicationFailure::non_retryable("broken"))))
            }
            "silent" => {
                tokio::time::sleep(std::time::Duration::from_secs(3)).await;
                Ok(RawValue::empty())
            }
            _ => Ok(RawValue::empty()),
        }
    }

    #[activity(definition = steps::RecordFailure)]
    pub async fn record_failure(_: ActivityContext, _steps: StepsOfJob) -> Result<(), ActivityError> {
        Ok(())
    }

    #[activity(definition = people::declared::Regroup)]
    pub async fn regroup(_: ActivityContext, _album: AlbumId) -> Result<bool, ActivityError> {
        Ok(true)
    }

    #[activity(definition = upkeep::declared::StartDueMedia)]
    pub async fn start_due_media(_: ActivityContext) -> Result<u64, ActivityError> {
        Ok(0)
    }

    #[activity(definition = upkeep::declared::WatchCanary)]
    pub async fn watch_canary(_: ActivityContext) -> Result<(), ActivityError> {
        Ok(())
    }

    /// Three, then two, then none.
    #[activity(definition = upkeep::declared::CountPlanners)]
    pub async fn count_planners(self: Arc<Self>, _: ActivityContext) -> Result<u64, ActivityError> {
        Ok([3, 2, 0][self.plannings.fetch_add(1, Ordering::Relaxed).min(2) as usize])
    }

    #[activity(definition = upkeep::declared::PlanKeepsakes)]
    pub async fn plan_keepsakes(_: ActivityContext) -> Result<u64, ActivityError> {
        Ok(1)
    }

    #[activity(definition = keepsakes::declared::Render)]
    pub async fn render(_: ActivityContext, _job: RenderJob) -> Result<bool, ActivityError> {
        Ok(true)
    }

    #[activity(definition = keepsakes::declared::CheckMusic)]
    pub async fn check_music(
        _: ActivityContext,
        _draft: MusicDraft,
    ) -> Result<Option<String>, ActivityError> {
        Ok(None)
    }

    #[activity(definition = crate::playback::declared::CopyForPlayback)]
    pub async fn copy_for_playback(_: ActivityContext, _job: PlaybackJob) -> Result<(), ActivityError> {
        Ok(())
    }

    #[activity(definition = upkeep::declared::Tidy)]
    pub async fn tidy(_: ActivityContext) -> Result<(), ActivityError> {
        Ok(())
    }

    #[activity(definition = pipelines::declared::TryPipeline)]
    pub async fn try_pipeline(
        _: ActivityContext,
        _pipeline: Tables,
    ) -> Result<Option<String>, ActivityError> {
        Ok(None)
    }

    /// More feedings than one run makes.
    #[activity(definition = tasks::declared::FeedTask)]
    pub async fn feed_task(
        self: Arc<Self>,
        _: ActivityContext,
        _task: TaskId,
    ) -> Result<Option<u64>, ActivityError> {
        Ok((self.feedings.fetch_add(1, Ordering::Relaxed) <= tasks::FEEDINGS_A_RUN as u64).then_some(1))
    }
}
