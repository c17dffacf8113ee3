//! What a new medium is to those that the album has, or had. It is decided just before its first publication.

use mekiki_domain::identity::{Evidence, Look, Looks, Placement, Presence, Relation, compare, relation};
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::job::Job;
use mekiki_domain::person::Anchor;
use mekiki_domain::picture::Picture;
use mekiki_domain::pipeline::PREPARE;
use mekiki_domain::upload::Place;
use sqlx::types::Json;
use uuid::Uuid;

use super::facts::Described;
use crate::lock::LockedAlbum;
use crate::objects::presence;
use crate::{Marks, Publication, Result, StoreError};

pub(crate) enum Recognized {
    /// It is a picture of its own, or was published before.
    Itself,
    /// Its analysis is to be published as that of an earlier medium, whose faces were these people.
    Earlier { job: Job, faces: Vec<(Anchor, PersonId)> },
    /// It joined another medium, or stays deleted.
    Gone,
}

/// The other media that have something in common with it.
#[derive(sqlx::FromRow)]
struct Leads {
    at_its_path: Vec<Uuid>,
    /// Only a sidecar's turn keeps these from being one medium already.
    with_its_bytes: Vec<Uuid>,
    /// The photo whose motion has its path and its pixels.
    is_motion_of: Option<Uuid>,
    is_like_hidden: bool,
    was_deleted: bool,
    restores_deleted: bool,
    hidden_without_digest: Vec<Uuid>,
}

pub(super) struct Related {
    pub earlier: Described,
    pub relation: Relation,
    /// `None` where the picture is shown exactly as before, or a thumbnail is lost.
    pub placement: Option<Placement>,
}

impl LockedAlbum {
    pub async fn recognize_picture(&mut self, job: &Job, new: &Publication<'_>) -> Result<Recognized> {
        let (medium, pixels) = (job.medium_id, &new.info.pixels);
        let Some(mut leads) = self.leads(medium, pixels).await? else { return Ok(Recognized::Itself) };
        if !leads.hidden_without_digest.is_empty() {
            self.digest_pixels(&leads.hidden_without_digest).await?;
            leads = self.leads(medium, pixels).await?.ok_or(StoreError::NotFound)?;
        }
        if let Some(photo) = leads.is_motion_of {
            self.join_as_motion(medium, MediumId(photo)).await?;
            return Ok(Recognized::Gone);
        }
        let mut hides = leads.is_like_hidden;
        if !(leads.at_its_path.is_empty() && leads.with_its_bytes.is_empty()) {
            self.replace_unreadable(medium, &leads.at_its_path).await?;
            let (own, related) = self.relate(medium, &leads, new).await?;
            for related in related {
                match related.relation {
                    Relation::SameBytes if !own.is_turned => {
                        self.merge(medium, related.earlier.id, false).await?;
                        self.uploads_changed(related.earlier.id).await?;
                        return Ok(Recognized::Gone);
                    }
                    Relation::SameBytes | Relation::SavedAgain | Relation::Edited => {
                        return self.hand_over(job, related).await;
                    }
                    Relation::Version => hides |= related.earlier.hidden,
                    Relation::Halves | Relation::Different => {}
                }
            }
        }
        if leads.was_deleted && self.stays_deleted(pixels, leads.restores_deleted).await? {
            self.delete_medium(medium).await?;
            return Ok(Recognized::Gone);
        }
        if hides {
            self.mark(medium, Marks { hidden: Some(true), ..Marks::default() }).await?;
        }
        Ok(Recognized::Itself)
    }

    /// A file that cannot be read may be what is left of the hidden one whose path it has.
    pub async fn hide_if_in_place_of_hidden(&mut self, rejected: MediumId) -> Result<()> {
        let earlier = self.leads(rejected, &[]).await?.map(|leads| leads.at_its_path);
        let hide = self.query(
            "update media set hidden = true where album_id = $1 and id = $2
               and exists (select from media where album_id = $1 and id = any($3) and hidden)",
        );
        hide.bind(rejected.0).bind(earlier).execute(&mut *self.tx).await?;
        Ok(())
    }

    /// `None` for a medium that is published.
    async fn leads(&mut self, medium: MediumId, pixels: &[String]) -> Result<Option<Leads>> {
        let leads = self.rows(
            "with own as materialized (select * from uploads where album_id = $1 and medium_id = $2 and not motion),
                  with_its_motion as materialized (select medium_id from aliases where album_id = $1 and pixels = any($3) and medium_id <> $2)
             select array(select distinct earlier.medium_id from own, uploads_at($1, own.place ->> 'path') earlier
                          where earlier.medium_id <> $2 and not earlier.motion and earlier.created_at < own.created_at) as at_its_path,
                    array(select distinct twin.medium_id from own, lateral (
                              select * from uploads where album_id = $1 and hashtext(sha256) = hashtext(own.sha256) offset 0) twin
                          where twin.sha256 = own.sha256 and twin.medium_id <> $2 and not twin.motion) as with_its_bytes,
                    (select earlier.medium_id from own, uploads_at($1, own.place ->> 'path') earlier
                     where earlier.motion and earlier.medium_id in (table with_its_motion) limit 1) as is_motion_of,
                    exists (select from media where album_id = $1 and hidden and pixels = any($3) and id <> $2
                            union all select from with_its_motion where (select hidden from media where album_id = $1 and id = medium_id)) as is_like_hidden,
                    exists (select from tombstones where album_id = $1 and digest = any($3)) as was_deleted,
                    (select bool_or(restores_deleted) from own) is true as restores_deleted,
                    array(select id from media where album_id = $1 and hidden and pixels is null
                            and (select true from publications where album_id = $1 and medium_id = id)) as hidden_without_digest
             where not exists (select from publications where album_id = $1 and medium_id = $2)",
        );
        Ok(leads.bind(medium.0).bind(pixels).fetch_optional(&mut *self.tx).await?)
    }

    /// The medium itself, and the published ones among its leads that matter to it, the closest first.
    async fn relate(
        &mut self,
        medium: MediumId,
        leads: &Leads,
        new: &Publication<'_>,
    ) -> Result<(Described, Vec<Related>)> {
        let prepared = new.results.stored.get(PREPARE).map(|(id, _)| *id);
        let own = self.describe(&[medium.0], prepared).await?.pop().ok_or(StoreError::NotFound)?;
        let others = [leads.with_its_bytes.as_slice(), &leads.at_its_path].concat();
        self.digest_pixels(&others).await?;
        let mut all = Vec::new();
        for earlier in self.describe(&others, None).await? {
            let (same_path, is_elsewhere) =
                (leads.at_its_path.contains(&earlier.id.0), self.is_elsewhere(earlier.id).await?);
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

    /// Also where a caller's own id names it.
    async fn is_elsewhere(&mut self, medium: MediumId) -> Result<bool> {
        let copies = self.rows(
            "select place, external_id is not null from uploads where album_id = $1 and medium_id = $2 and not motion",
        );
        let copies: Vec<(Json<Place>, bool)> = copies.bind(medium.0).fetch_all(&mut *self.tx).await?;
        let may_be_there = |(Json(place), is_callers): &(Json<Place>, bool)| {
            *is_callers || matches!(presence(place), Presence::There | Presence::Unknown)
        };
        Ok(tokio::task::spawn_blocking(move || copies.iter().any(may_be_there)).await.unwrap_or(true))
    }

    /// A save that broke off shows nothing, so nothing of it is kept but its id.
    async fn replace_unreadable(&mut self, medium: MediumId, at_its_path: &[Uuid]) -> Result<()> {
        let rejected = self.scalar(
            "select id from media where album_id = $1 and id = any($2) and state = 'rejected'
               and not exists (select from publications where album_id = $1 and medium_id = id)",
        );
        let rejected: Vec<Uuid> = rejected.bind(at_its_path).fetch_all(&mut *self.tx).await?;
        for broken in rejected.into_iter().map(MediumId) {
            if !self.is_elsewhere(broken).await? {
                let empty = self.query(
                    "with gone as (delete from uploads where album_id = $1 and medium_id = $2 and not motion)
                     update media set favorite = false, hidden = false where album_id = $1 and id = $2",
                );
                empty.bind(broken.0).execute(&mut *self.tx).await?;
                self.merge(broken, medium, false).await?;
            }
        }
        Ok(())
    }
}
