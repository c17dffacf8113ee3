//! The API and both workers as separate processes, on Temporal, Postgres and S3.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use mekiki::stack::TemporalServer;
use mekiki_domain::job::Job;
use mekiki_servers::Service;
use mekiki_store::objects::Objects;
use rustix::process::Signal;
use sqlx::PgPool;
use tempfile::TempDir;
use temporalio_client::{Client, UntypedWorkflow, WorkflowHandle};
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use tokio::sync::OnceCell;

use super::garage::{KEY_ID, SECRET, objects_at};
use super::stored::database::Database;
use super::stored::shared::{remove_at_exit, shared};
use super::{Caller, Garage, LITE, eventually, free_port, id_of, mekiki};

const ADMIN_KEY: &str = "the-admin-key-of-this-test-alone";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Api,
    CpuWorker,
    GpuWorker,
    Temporal,
    Postgres,
    S3,
}

/// One test's connections to the processes.
pub struct Deployment {
    pub admin: Caller,
    pub database: PgPool,
    /// What mekiki keeps under its prefix.
    pub objects: Objects,
    /// For the test's own files.
    pub folder: TempDir,
    processes: Arc<Processes>,
}

pub struct Processes {
    pub s3: Garage,
    pub temporal: TemporalServer,
    /// Where each role serves its metrics and probes.
    pub metrics: HashMap<Part, String>,
    api: String,
    environment: Vec<(String, String)>,
    roles: HashMap<Part, Service>,
    pub postgres: Database,
    state: TempDir,
}

impl Processes {
    async fn start(settings: &[(&str, &str)], has_own_postgres: bool) -> Arc<Self> {
        let folder = tempfile::tempdir().unwrap();
        let mut temporal = TemporalServer::on_ports(folder.path(), free_port(), free_port());
        let postgres = async {
            match has_own_postgres {
                true => Database::on_own_server(folder.path()).await,
                false => Database::cloned(folder.path()).await,
            }
        };
        let (postgres, started, s3) =
            tokio::join!(postgres, temporal.restart(), Garage::start(folder.path()));
        started.unwrap();
        let listen = format!("127.0.0.1:{}", free_port());
        let environment: Vec<(String, String)> = [
            ("MEKIKI_DATABASE_URL", postgres.pooler.url.as_str()),
            ("MEKIKI_TEMPORAL_ADDRESS", temporal.address().as_str()),
            ("MEKIKI_S3_ENDPOINT", &s3.endpoint),
            ("MEKIKI_S3_BUCKET", "mekiki"),
            ("MEKIKI_S3_SOURCES", "library,mekiki"),
            ("MEKIKI_LISTEN", &listen),
            ("MEKIKI_ADMIN_KEY", ADMIN_KEY),
            ("AWS_ACCESS_KEY_ID", KEY_ID),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
        ]
        .iter()
        .chain(settings)
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
        let data = folder.path().join("data");
        let mut migrate = mekiki(&data);
        migrate.envs(environment.clone()).env("MEKIKI_DATABASE_URL", &postgres.url);
        assert!(
            migrate.envs(settings.iter().copied()).arg("migrate").output().await.unwrap().status.success()
        );

        let metrics = HashMap::from(
            [Part::Api, Part::CpuWorker, Part::GpuWorker]
                .map(|role| (role, format!("127.0.0.1:{}", free_port()))),
        );
        let role = |part, name, arguments: &'static [&str]| {
            let (data, environment, metrics) =
                (data.clone(), environment.clone(), String::clone(&metrics[&part]));
            let service = Service::new(name, folder.path(), Signal::KILL, move || {
                let mut command = mekiki(&data);
                command.envs(environment.clone()).env("MEKIKI_METRICS_LISTEN", &metrics).args(arguments);
                Ok(command)
            });
            (part, service)
        };
        let mut roles = HashMap::from([
            role(Part::Api, "api", &["api"]),
            role(Part::CpuWorker, "cpu", &["worker", "--queue", "cpu"]),
            role(Part::GpuWorker, "gpu", &["worker", "--queue", "gpu"]),
        ]);
        for role in roles.values_mut() {
            role.spawn().await.unwrap();
        }
        let api = format!("http://{listen}");
        Arc::new(Self { s3, temporal, metrics, api, environment, roles, postgres, state: folder })
    }

    /// What `api`, `cpu`, `gpu` or a server has logged since its last start.
    pub fn log(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.state.path().join(format!("{name}.log"))).unwrap()).into()
    }
}

impl Deref for Deployment {
    type Target = Processes;

    fn deref(&self) -> &Processes {
        &self.processes
    }
}

impl Deployment {
    /// The one that serves every test which keeps to albums of its own.
    pub async fn shared() -> Self {
        static PROCESSES: OnceCell<Arc<Processes>> = OnceCell::const_new();
        let start = || async {
            let processes = Processes::start(&[LITE], false).await;
            remove_at_exit(processes.state.path());
            processes
        };
        Self::connect(shared(&PROCESSES, start).await.clone()).await
    }

    /// For a test that changes settings or the rollout, stops a process, or looks at all albums.
    pub async fn start(settings: &[(&str, &str)]) -> Self {
        Self::connect(Processes::start(&[&[LITE], settings].concat(), false).await).await
    }

    /// With the default pipeline, and a Postgres server of its own.
    pub async fn as_shipped(settings: &[(&str, &str)]) -> Self {
        Self::connect(Processes::start(settings, true).await).await
    }

    async fn connect(processes: Arc<Processes>) -> Self {
        let deployment = Self {
            admin: Caller::new(&processes.api, ADMIN_KEY),
            database: mekiki_store::connect(&processes.postgres.url, 2).unwrap(),
            objects: objects_at(&processes.s3.endpoint, "mekiki", "mekiki").await,
            folder: tempfile::tempdir().unwrap(),
            processes,
        };
        deployment.until_api_answers().await;
        deployment
    }

    async fn until_api_answers(&self) {
        eventually("the API", async || self.admin.is_up().await.then_some(())).await;
    }

    fn own(&mut self) -> &mut Processes {
        Arc::get_mut(&mut self.processes).expect("no test stops a process of the shared deployment")
    }

    fn own_postgres(&mut self) -> &mut mekiki_servers::Postgres {
        self.own().postgres.own_server.as_mut().expect("only `as_shipped` has a Postgres of its own")
    }

    pub fn service(&mut self, part: Part) -> &mut Service {
        match part {
            Part::Temporal => &mut self.own().temporal.service,
            Part::Postgres => &mut self.own_postgres().service,
            Part::S3 => &mut self.own().s3.service,
            role => self.own().roles.get_mut(&role).unwrap(),
        }
    }

    /// With SIGKILL.
    pub async fn kill(&mut self, part: Part) {
        self.service(part).kill().await;
    }

    /// Kills it, and removes all that it has stored.
    pub async fn wipe_temporal(&mut self) {
        self.kill(Part::Temporal).await;
        std::fs::remove_dir_all(self.state.path().join("temporal")).unwrap();
    }

    pub async fn revive(&mut self, part: Part) {
        match part {
            Part::Temporal => self.own().temporal.restart().await.unwrap(),
            Part::Postgres => self.own_postgres().restart().await.unwrap(),
            Part::S3 => self.own().s3.restart().await,
            role => self.service(role).spawn().await.unwrap(),
        }
        if part == Part::Api {
            self.until_api_answers().await;
        }
    }

    /// The `mekiki` command as a client of this deployment.
    pub fn command(&self) -> tokio::process::Command {
        let mut command = mekiki(&self.folder.path().join("client"));
        command.env("MEKIKI_SERVER", &self.admin.base).env("MEKIKI_KEY", ADMIN_KEY);
        command
    }

    /// What that command prints. Panics unless it succeeds.
    pub async fn run(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().await.unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The command with the roles' settings.
    pub fn role_command(&self) -> tokio::process::Command {
        let mut command = mekiki(&self.state.path().join("data"));
        command.envs(self.environment.clone());
        command
    }

    /// The history so far of a medium's first workflow.
    pub async fn history(&self, medium: &str) -> Vec<Attributes> {
        let events = self.workflow(medium).await.fetch_history(Default::default()).into_events().await;
        events.unwrap_or_default().into_iter().filter_map(|event| event.attributes).collect()
    }

    pub async fn workflow(&self, medium: &str) -> WorkflowHandle<Client, UntypedWorkflow> {
        let pipeline = self.admin.get("/v1/rollout").await.expect(200)["stable"].take();
        let id = format!("medium/{}/{}/1", id_of(medium), pipeline.as_str().unwrap());
        self.temporal.client().client().await.unwrap().get_workflow_handle(id)
    }

    pub async fn is_running(&self, job: &Job) -> bool {
        let events = self.workflow_of(job).await.fetch_history(Default::default()).into_events().await;
        let last = events.unwrap_or_default().pop().and_then(|event| event.attributes);
        !matches!(last, None | Some(Attributes::WorkflowExecutionTerminatedEventAttributes(_)))
    }

    pub async fn terminate(&self, job: &Job) {
        self.workflow_of(job).await.terminate(Default::default()).await.unwrap();
    }

    async fn workflow_of(&self, job: &Job) -> WorkflowHandle<Client, UntypedWorkflow> {
        self.temporal.client().client().await.unwrap().get_workflow_handle(job.workflow_id())
    }

    pub async fn count(&self, query: &str) -> i64 {
        sqlx::query_scalar(sqlx::AssertSqlSafe(query)).fetch_one(&self.database).await.unwrap()
    }

    pub async fn keys_under(&self, prefix: &str) -> Vec<String> {
        self.objects.keys_older_than(prefix, jiff::Timestamp::MAX).await.unwrap()
    }
}

impl Drop for Deployment {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for role in ["api", "cpu", "gpu"] {
                let log = self.log(role);
                let last: Vec<_> = log.lines().rev().take(25).collect();
                last.iter().rev().for_each(|line| eprintln!("{role}: {line:.400}"));
            }
        }
    }
}
