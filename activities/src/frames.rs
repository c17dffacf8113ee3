//! A medium's frames, for the steps of one activity. Each is fetched once.

use std::sync::Arc;

use bytes::Bytes;
use mekiki_domain::media_info::MediaInfo;
use mekiki_domain::picture::{Frame, Seen};
use tokio::sync::OnceCell;

use crate::meter::compute;
use crate::step_error::{Attempt, StepError};

type Fetch<'a> = &'a (dyn Fn(usize) -> Attempt<'a, Bytes> + Sync);

pub(crate) struct Frames<'a> {
    info: &'a MediaInfo,
    fetch: Fetch<'a>,
    jpegs: Vec<OnceCell<Bytes>>,
    /// A photo is also decoded once. A video's frames would take too much memory.
    only_frame: OnceCell<Arc<Frame>>,
    seen: Vec<Seen>,
}

impl<'a> Frames<'a> {
    pub fn new(info: &'a MediaInfo, fetch: Fetch<'a>) -> Self {
        let (jpegs, seen) = info.frames.iter().map(|_| Default::default()).unzip();
        Self { info, fetch, jpegs, only_frame: OnceCell::new(), seen }
    }

    pub fn count(&self) -> usize {
        self.jpegs.len()
    }

    pub async fn get(&self, index: usize) -> Result<Arc<Frame>, StepError> {
        match self.count() {
            1 => self.only_frame.get_or_try_init(|| self.decode(index)).await.cloned(),
            _ => self.decode(index).await,
        }
    }

    async fn decode(&self, index: usize) -> Result<Arc<Frame>, StepError> {
        let jpeg = self.jpegs[index].get_or_try_init(|| (self.fetch)(index)).await?.clone();
        let picture = compute("reading frames", move || mekiki_media::decode_frame(&jpeg)).await?;
        let frame = Frame::new(picture.map_err(StepError::Failed)?, self.info.frames[index], self.info.size);
        Ok(Arc::new(Frame { seen: self.seen[index].clone(), ..frame }))
    }
}
