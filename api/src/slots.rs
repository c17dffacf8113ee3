//! The limit on uploads that stream at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::http::StatusCode;
use mekiki_domain::ids::AlbumId;

use crate::problem::Problem;

pub(crate) struct UploadSlots {
    total: usize,
    /// The album of each upload under way.
    taken: Mutex<Vec<AlbumId>>,
}

pub(crate) struct Slot<'a>(&'a UploadSlots, AlbumId);

impl UploadSlots {
    pub fn new(total: usize) -> Self {
        Self { total, taken: Mutex::default() }
    }

    /// One album gets half at most, so that it cannot shut out the rest.
    pub fn take(&self, album: AlbumId) -> Result<Slot<'_>, Problem> {
        let mut taken = self.taken();
        if taken.len() >= self.total
            || taken.iter().filter(|&&other| other == album).count() >= self.total.div_ceil(2)
        {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too_many_uploads",
                "too many uploads at once",
            ));
        }
        taken.push(album);
        Ok(Slot(self, album))
    }

    fn taken(&self) -> MutexGuard<'_, Vec<AlbumId>> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut taken = self.0.taken();
        if let Some(index) = taken.iter().position(|&album| album == self.1) {
            taken.swap_remove(index);
        }
    }
}
