//! Whose fault an error is, which decides what happens next.

use mekiki_domain::media_info::Cause;
use mekiki_media::PrepareError;
use mekiki_store::StoreError;
use mekiki_store::objects::ObjectError;
use mekiki_vision::VisionError;
use mekiki_workflows::TemporalError;
use tokio::task::JoinError;

/// Boxed, since it is large, and each wrapper around it would double it on the stack.
pub(crate) type Attempt<'a, T> = futures::future::BoxFuture<'a, Result<T, StepError>>;

#[derive(Clone, Debug)]
pub(crate) enum StepError {
    /// Something that all media need is unavailable. Temporal retries without limit, and nothing is counted.
    Outage(Cause),
    /// An outage of this medium's own folder, which an operator should see listed.
    Waiting(Cause),
    /// This medium may be at fault, or all may be affected. It is if others succeed in the meantime.
    Suspect(Cause),
    /// A model that has just passed its trial run failed on this medium, which is at fault if the
    /// model has ever served another.
    Misfit(Cause),
    /// The file is at fault, and always will be.
    Rejected(Cause),
    /// Something went wrong with this medium alone. It is counted, retried later, and at last parked.
    Failed(Cause),
}

impl StepError {
    pub fn into_cause(self) -> Cause {
        let (Self::Outage(cause)
        | Self::Waiting(cause)
        | Self::Suspect(cause)
        | Self::Misfit(cause)
        | Self::Rejected(cause)
        | Self::Failed(cause)) = self;
        cause
    }

    pub fn no_result(step: &str) -> Self {
        Self::Failed(Cause::new("result_missing", format!("the step {step} ended without sending a result")))
    }
}

impl From<serde_json::Error> for StepError {
    fn from(error: serde_json::Error) -> Self {
        Self::Failed(Cause::new("not_storable", format!("a stored result cannot be read: {error}")))
    }
}

impl From<ObjectError> for StepError {
    fn from(error: ObjectError) -> Self {
        match error {
            ObjectError::Unmounted => Self::Waiting(Cause::new("source_unmounted", error)),
            ObjectError::Unreadable(_) => Self::Waiting(Cause::new("source_unreadable", error)),
            ObjectError::Missing => Self::Failed(Cause::new("source_missing", error)),
            ObjectError::Changed => Self::Failed(Cause::new("source_changed", error)),
            ObjectError::Denied => Self::Failed(Cause::new("source_denied", error)),
            ObjectError::Archived => Self::Failed(Cause::new("source_archived", error)),
            ObjectError::Refused(_) => Self::Failed(Cause::new("source_refused", error)),
            ObjectError::NotS3 => Self::Failed(Cause::new("source_unreachable", error)),
            ObjectError::Full => Self::Outage(Cause::new("disk_full", error)),
            ObjectError::Body(_) | ObjectError::Unavailable(_) => {
                Self::Outage(Cause::new("object_store", error))
            }
        }
    }
}

impl From<StoreError> for StepError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Objects(error) => error.into(),
            // During an upgrade, a newer worker takes it at a later attempt.
            StoreError::LaterPipeline(_) => Self::Outage(Cause::new("pipeline", error)),
            error if error.is_outage() => Self::Outage(Cause::new("postgres", error)),
            error if error.is_bad_value() => Self::Failed(Cause::new("not_storable", error)),
            // A constraint, say, may refuse one row or every row.
            StoreError::Database(_) => Self::Suspect(Cause::new("not_storable", error)),
            error => Self::Failed(Cause::new("not_storable", error)),
        }
    }
}

impl From<PrepareError> for StepError {
    fn from(error: PrepareError) -> Self {
        match error {
            PrepareError::Rejected(cause) => Self::Rejected(cause),
            PrepareError::Killed => Self::Suspect(Cause::new("decoder_killed", error)),
            error => Self::Waiting(Cause::new("source_unreadable", error)),
        }
    }
}

impl From<VisionError> for StepError {
    fn from(error: VisionError) -> Self {
        match error.is_outage() {
            true => Self::Outage(Cause::new("models", error)),
            false => Self::Misfit(Cause::new("model_failed", error)),
        }
    }
}

impl From<TemporalError> for StepError {
    fn from(error: TemporalError) -> Self {
        Self::Outage(Cause::new("temporal", error))
    }
}

impl From<JoinError> for StepError {
    fn from(error: JoinError) -> Self {
        match error.is_panic() {
            true => Self::Failed(Cause::new("internal", error)),
            false => Self::Outage(Cause::new("shutdown", error)),
        }
    }
}
