//! Holding a new medium against earlier ones: their facts, their looks, and where their files are now.

use mekiki_domain::identity::{Evidence, Look, Looks, Placement, Presence, Relation, compare, relation};
use mekiki_domain::ids::MediumId;
use mekiki_domain::picture::Picture;
use mekiki_domain::pipeline::PREPARE;
use sqlx::query;
use uuid::Uuid;

use super::facts::Described;
use crate::lock::LockedAlbum;
use crate::objects::{ObjectError, presences};
use crate::{Publication, Result, StoreError};

pub(super) struct Related {
    pub earlier: Described,
    pub relation: Relation,
    /// `None` where the picture is shown exactly as before, or a thumbnail is lost.
    pub placement: Option<Placement>,
}

impl LockedAlbum {
    /// The medium itself, and those of the published others that matter to it, the closest first.
    pub(super) async fn relate(
        &mut self,
        medium: MediumId,
        at_its_path: &[Uuid],
        with_its_bytes: &[Uuid],
        new: &Publication<'_>,
    ) -> Result<(Described, Vec<Related>)> {
        let prepared = new.results.stored.get(PREPARE).map(|(id, _)| *id);
        let own = self.describe(&[medium.0], prepared).await?.pop().ok_or(StoreError::NotFound)?;
        let others = [with_its_bytes, at_its_path].concat();
        self.digest_pixels(&others).await?;
        let mut all = Vec::new();
        for earlier in self.describe(&others, None).await? {
            let (same_path, is_elsewhere) =
                (at_its_path.contains(&earlier.id.0), self.is_elsewhere(earlier.id).await?);
            let if_looks =
                |looks| relation(&earlier.facts, &own.facts, Evidence { same_path, is_elsewhere, looks });
            // Every memory card uses the same paths again, so looks are compared only as far as they can matter.
            let matters = |looks| {
                if_looks(looks) <= Relation::Edited
                    || (if_looks(looks) == Relation::Version && earlier.hidden)
            };
            if matters(Looks::NearCopy) {
                let (looks, placement) =
                    self.compare_looks(&earlier, &own, matters(Looks::Alike), new.decode_thumbnail).await?;
                all.push(Related { relation: if_looks(looks), earlier, placement });
            }
        }
        all.sort_by_key(|related| related.relation);
        Ok((own, all))
    }

    async fn compare_looks(
        &mut self,
        earlier: &Described,
        new: &Described,
        seeks_crop: bool,
        decode: fn(&[u8]) -> Option<Picture>,
    ) -> Result<(Looks, Option<Placement>)> {
        let (store, album) = (&self.store, self.album.id);
        let thumbnails = tokio::try_join!(earlier.thumbnail(store, album), new.thumbnail(store, album))?;
        let (Some(before), Some(now)) = thumbnails else { return Ok((Looks::Unknown, None)) };
        let sides = [(before, &earlier.facts.info), (now, &new.facts.info)]
            .map(|(jpeg, info)| (jpeg, info.size, info.damaged));
        if sides[0] == sides[1] {
            return Ok((Looks::NearCopy, None));
        }
        let compared = tokio::task::spawn_blocking(move || {
            let [before, now] =
                sides.map(|(jpeg, size, damaged)| Some(Look::new(&decode(&jpeg)?, size, damaged)));
            Some(compare(&before?, &now?, seeks_crop))
        });
        Ok(compared.await.ok().flatten().map_or((Looks::Unknown, None), |(looks, at)| (looks, Some(at))))
    }

    /// Whether its bytes are, or may be, in any of its places.
    pub(super) async fn is_elsewhere(&mut self, medium: MediumId) -> Result<bool> {
        Ok(self
            .files_of(medium)
            .await?
            .iter()
            .any(|file| matches!(file, Presence::There | Presence::Unknown)))
    }

    /// One that a caller's own id names counts as there, since the caller may still have it.
    pub(super) async fn files_of(&mut self, medium: MediumId) -> Result<Vec<Presence>> {
        let copies = query! {
            "select place, external_id from uploads where album_id = $1 and medium_id = $2 and not motion",
            self.id, medium.0
        };
        let copies = copies.fetch_all(&mut *self.tx).await?;
        if copies.iter().any(|copy| copy.external_id.is_some()) {
            return Ok(vec![Presence::There]);
        }
        let looked = tokio::task::spawn_blocking(move || presences(copies.iter().map(|copy| &copy.place.0)));
        Ok(looked.await.map_err(|error| ObjectError::Unreadable(error.into()))?)
    }
}
