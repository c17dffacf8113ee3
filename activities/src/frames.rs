//! Stored frames as pixels. The steps of one photo that run on one worker share a decode.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Cause, MediaInfo};
use mekiki_domain::picture::Frame;
use mekiki_store::objects::{ObjectError, Objects};
use tokio::sync::OnceCell;

use crate::meter::compute;
use crate::prepare::frame_key;
use crate::trouble::Trouble;

type Slot = Arc<OnceCell<Arc<Frame>>>;

pub(crate) struct FrameCache {
    capacity: usize,
    /// By key and generation, oldest first.
    recent: Mutex<VecDeque<((String, i32), Slot)>>,
}

impl FrameCache {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, recent: Mutex::default() }
    }

    pub async fn frame(
        &self,
        objects: &Objects,
        job: &Job,
        prepare_version: &str,
        info: &MediaInfo,
        index: usize,
    ) -> Result<Arc<Frame>, Trouble> {
        let key = frame_key(job, prepare_version, info.kind, index);
        let load = || async {
            let jpeg = objects.get(&key).await.map_err(|error| match error {
                ObjectError::Missing => {
                    Trouble::Failed(Cause::new("frame_missing", "a decoded frame is gone"))
                }
                error => error.into(),
            })?;
            let picture = compute("reading frames", move || mekiki_media::decode_frame(&jpeg))
                .await?
                .map_err(Trouble::Failed)?;
            Ok(Arc::new(Frame::new(picture, info.frames[index], info.size)))
        };
        self.slot((key.clone(), job.generation)).get_or_try_init(load).await.cloned()
    }

    fn slot(&self, id: (String, i32)) -> Slot {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, slot)) = recent.iter().find(|(known, _)| *known == id) {
            return slot.clone();
        }
        if recent.len() == self.capacity {
            recent.pop_front();
        }
        let slot = Slot::default();
        recent.push_back((id, slot.clone()));
        slot
    }
}
