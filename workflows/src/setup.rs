//! What mekiki needs to find in its namespace: search attributes and schedules.

use std::time::Duration;

use temporalio_client::schedules::{
    CreateScheduleOptions, ScheduleAction, ScheduleError, ScheduleOverlapPolicy, ScheduleSpec,
};
use temporalio_client::tonic::{Code, IntoRequest};
use temporalio_common::protos::temporal::api::operatorservice::v1::{
    AddSearchAttributesRequest, ListSearchAttributesRequest,
};
use temporalio_common::search_attributes::SearchAttributeKey;

use crate::upkeep::{PlanKeepsakes, Reconcile, Tidy};
use crate::{CPU_QUEUE, Temporal, TemporalError};

pub(crate) const ALBUM: SearchAttributeKey<String> = SearchAttributeKey::keyword("MekikiAlbum");
pub(crate) const MEDIUM: SearchAttributeKey<String> = SearchAttributeKey::keyword("MekikiMedium");
pub(crate) const PIPELINE: SearchAttributeKey<String> = SearchAttributeKey::keyword("MekikiPipeline");
pub const SEARCH_ATTRIBUTES: [SearchAttributeKey<String>; 3] = [ALBUM, MEDIUM, PIPELINE];

const KEEPSAKES: &str = "mekiki-keepsakes";

fn schedules() -> [(&'static str, Duration, ScheduleAction); 3] {
    [
        (
            KEEPSAKES,
            Duration::from_secs(300),
            ScheduleAction::start_workflow(PlanKeepsakes::run, (), CPU_QUEUE, "keepsakes"),
        ),
        (
            "mekiki-reconcile",
            Duration::from_secs(15),
            ScheduleAction::start_workflow(Reconcile::run, (), CPU_QUEUE, "reconcile"),
        ),
        (
            "mekiki-tidy",
            Duration::from_secs(60),
            ScheduleAction::start_workflow(Tidy::run, (), CPU_QUEUE, "tidy"),
        ),
    ]
}

impl Temporal {
    /// Adds those that are missing. Temporal Cloud does not allow this; there, an operator adds them.
    pub async fn ensure_search_attributes(&self) -> Result<(), TemporalError> {
        let mut operator = self.client().await?.connection().operator_service();
        let namespace = self.namespace().to_owned();
        let list = ListSearchAttributesRequest { namespace: namespace.clone() };
        let present = match operator.list_search_attributes(list.into_request()).await {
            Err(status) if matches!(status.code(), Code::PermissionDenied | Code::Unimplemented) => {
                return Ok(());
            }
            listed => listed.map_err(TemporalError::of)?.into_inner().custom_attributes,
        };
        let missing = SEARCH_ATTRIBUTES.iter().filter(|key| !present.contains_key(key.name()));
        let search_attributes =
            missing.map(|key| (key.name().to_owned(), key.indexed_value_type() as i32)).collect();
        let add = AddSearchAttributesRequest { search_attributes, namespace };
        if !add.search_attributes.is_empty() {
            operator.add_search_attributes(add.into_request()).await.map_err(TemporalError::of)?;
        }
        Ok(())
    }

    /// Creates those that are missing, and runs them at once.
    pub async fn ensure_schedules(&self, keepsakes: bool) -> Result<(), TemporalError> {
        for (id, interval, action) in schedules().into_iter().filter(|(id, ..)| keepsakes || *id != KEEPSAKES)
        {
            let options = CreateScheduleOptions::builder()
                .action(action)
                .spec(ScheduleSpec::from_interval(interval))
                .overlap_policy(ScheduleOverlapPolicy::Skip)
                .trigger_immediately(true)
                .build();
            allow(Code::AlreadyExists, self.client().await?.create_schedule(id, options).await.map(drop))?;
        }
        Ok(())
    }

    /// A schedule that was off for a month would go through every run it missed before the next.
    pub async fn drop_schedules(&self) -> Result<(), TemporalError> {
        for (id, ..) in schedules() {
            allow(
                Code::NotFound,
                self.client().await?.get_schedule_handle(id).delete(Default::default()).await,
            )?;
        }
        Ok(())
    }
}

fn allow(code: Code, outcome: Result<(), ScheduleError>) -> Result<(), TemporalError> {
    match outcome {
        Err(ScheduleError::Rpc(status)) if status.code() == code => Ok(()),
        outcome => outcome.map_err(TemporalError::of),
    }
}
