//! The reconciler starts lost workflows again, also behind a large backlog and after an upgrade.

use mekiki_domain::job::Job;
use mekiki_workflows::{CPU_QUEUE, GPU_QUEUE};
use temporalio_client::tonic::IntoRequest;
use temporalio_common::protos::temporal::api::command::v1::command::Attributes;
use temporalio_common::protos::temporal::api::command::v1::{Command, ScheduleActivityTaskCommandAttributes};
use temporalio_common::protos::temporal::api::enums::v1::CommandType;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    PollWorkflowTaskQueueRequest, RespondWorkflowTaskCompletedRequest,
};

use crate::harness::media::sample;
use crate::harness::{Deployment, Part, eventually, id_of};

#[tokio::test(flavor = "multi_thread")]
async fn a_healthy_job_is_not_rewritten_and_a_terminated_one_is_found_behind_a_backlog() {
    let mut deployment = Deployment::start(&[]).await;
    crate::rollouts::until_pipelines_exist(&deployment).await;
    deployment.kill(Part::GpuWorker).await;
    let album = deployment.admin.new_album().await;
    let medium = deployment.admin.upload(&album, "a.jpg", &sample("cat")).await;
    let job =
        Job::of_workflow(id_of(&album).parse().unwrap(), &format!("medium/{}/lite-2/1", id_of(&medium)))
            .unwrap();
    // It sorts first, and takes the reconciler's round hours.
    let backlog = "insert into albums (id, name, timezone, paused) values ('00000000-0000-0000-0000-000000000001', 'first', 'UTC', true);
         insert into media (album_id, id, pipeline, bulk, due_at)
         select '00000000-0000-0000-0000-000000000001', uuidv7(), 'lite-2', true, 'infinity' from generate_series(1, 20000)";
    sqlx::raw_sql(backlog).execute(&deployment.database).await.unwrap();
    let row_version =
        "select coalesce(max(xmin::text::bigint), 0) from media where not bulk and due_at = 'infinity'";
    let version = eventually("the first check", async || {
        Some(deployment.count(row_version).await).filter(|&id| id > 0)
    })
    .await;

    let asked = "select extract(epoch from asked_at)::bigint from reconciler";
    let (before, wake) = (deployment.count(asked).await, "delete from chores");
    sqlx::raw_sql(wake).execute(&deployment.database).await.unwrap();
    eventually("another run", async || (deployment.count(asked).await > before).then_some(())).await;
    assert_eq!(deployment.count(row_version).await, version);

    deployment.terminate(&job).await;
    eventually("it to run again", async || deployment.is_running(&job).await.then_some(())).await;
    let in_the_backlog = "select count(*) from reconciler join albums on id = album_id where paused";
    assert_eq!(deployment.count(in_the_backlog).await, 1, "the round has not come to it");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_medium_whose_workflow_an_upgrade_cannot_replay_is_analysed_all_the_same() {
    let mut deployment = Deployment::start(&[]).await;
    crate::rollouts::until_pipelines_exist(&deployment).await;
    deployment.kill(Part::CpuWorker).await;
    let album = deployment.admin.new_album().await;
    let medium = deployment.admin.upload(&album, "a.jpg", &sample("cat")).await;
    schedule_an_activity_that_is_gone(&deployment, id_of(&medium)).await;

    let upgrade = "update _sqlx_migrations set installed_on = now(); update media set due_at = 'infinity'";
    sqlx::raw_sql(upgrade).execute(&deployment.database).await.unwrap();
    deployment.revive(Part::CpuWorker).await;
    assert_eq!(deployment.admin.settled(&medium).await["status"], "analyzed");
    assert_eq!(deployment.count("select count(*) from media where failures > 0").await, 0);
}

/// As a worker of release 0.1.0 did.
async fn schedule_an_activity_that_is_gone(deployment: &Deployment, medium: &str) {
    let temporal = deployment.temporal.client();
    let mut service = temporal.client().await.unwrap().connection().workflow_service();
    let namespace = temporal.namespace().to_owned();
    let task_queue = Some(CPU_QUEUE.to_owned().into());
    let poll =
        PollWorkflowTaskQueueRequest { namespace: namespace.clone(), task_queue, ..Default::default() };
    let own_task = async || {
        let task = service.poll_workflow_task_queue(poll.clone().into_request()).await.ok()?.into_inner();
        task.workflow_execution?.workflow_id.contains(medium).then_some(task.task_token)
    };
    let task_token = eventually("its workflow's first task", own_task).await;
    let activity = ScheduleActivityTaskCommandAttributes {
        activity_id: "1".into(),
        activity_type: Some("faces_and_scene".to_owned().into()),
        task_queue: Some(GPU_QUEUE.to_owned().into()),
        start_to_close_timeout: std::time::Duration::from_secs(3600).try_into().ok(),
        ..Default::default()
    };
    let commands = vec![Command {
        command_type: CommandType::ScheduleActivityTask.into(),
        attributes: Some(Attributes::ScheduleActivityTaskCommandAttributes(activity)),
        ..Default::default()
    }];
    let done = RespondWorkflowTaskCompletedRequest { namespace, task_token, commands, ..Default::default() };
    service.respond_workflow_task_completed(done.into_request()).await.unwrap();
}
