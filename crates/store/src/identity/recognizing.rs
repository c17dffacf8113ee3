//! What a new medium is to those that the album has, or had. It is decided just before its first publication.

use mekiki_domain::identity::{Presence, Relation};
use mekiki_domain::ids::{MediumId, PersonId};
use mekiki_domain::job::Job;
use mekiki_domain::person::Anchor;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

use crate::lock::LockedAlbum;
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
        let mut related = Vec::new();
        if !(leads.at_its_path.is_empty() && leads.with_its_bytes.is_empty()) {
            self.replace_unreadable(medium, &leads.at_its_path).await?;
            let own;
            (own, related) = self.relate(medium, &leads.at_its_path, &leads.with_its_bytes, new).await?;
            if let Some(twin) =
                related.first().filter(|it| it.relation == Relation::SameBytes && !own.is_turned)
            {
                self.merge(medium, twin.earlier.id, false).await?;
                self.uploads_changed(twin.earlier.id).await?;
                return Ok(Recognized::Gone);
            }
        }
        // The very picture of an earlier medium is as that one is, whatever became of other copies of it.
        let closest = related.first().map_or(Relation::Different, |it| it.relation);
        if closest > Relation::SavedAgain {
            if self.is_to_stay_out(medium, pixels, &leads).await? {
                self.delete_medium(medium).await?;
                return Ok(Recognized::Gone);
            }
            let may_be_hidden = closest == Relation::Version
                && related.iter().any(|it| it.relation == closest && it.earlier.hidden);
            if leads.is_like_hidden || may_be_hidden {
                self.mark(medium, Marks { hidden: Some(true), ..Marks::default() }).await?;
            }
        }
        match related.into_iter().find(|it| it.relation <= Relation::Edited) {
            Some(earlier) => self.hand_over(job, earlier).await,
            None => Ok(Recognized::Itself),
        }
    }

    /// A file that cannot be read may be what is left of the hidden one whose path it has.
    pub async fn hide_if_in_place_of_hidden(&mut self, rejected: MediumId) -> Result<()> {
        let earlier = self.leads(rejected, &[]).await?.map(|leads| leads.at_its_path);
        let hide = query! {
            "update media set hidden = true where album_id = $1 and id = $2
               and exists (select from media where album_id = $1 and id = any($3) and hidden)",
            self.id, rejected.0, earlier.as_deref()
        };
        hide.execute(&mut *self.tx).await?;
        Ok(())
    }

    /// `None` for a medium that is published.
    async fn leads(&mut self, medium: MediumId, pixels: &[String]) -> Result<Option<Leads>> {
        let leads = query_as! {
            Leads,
            r#"with own as materialized (select * from uploads where album_id = $1 and medium_id = $2 and not motion),
                    had_its_pixels as materialized (select medium_id from aliases where album_id = $1 and pixels = any($3) and medium_id <> $2)
               select array(select distinct earlier.medium_id from own, uploads_at($1, own.place ->> 'path') earlier
                            where earlier.medium_id <> $2 and not earlier.motion and earlier.created_at < own.created_at) as "at_its_path!",
                      array(select distinct unnest(array(
                                select medium_id from uploads where album_id = $1 and hashtext(sha256) = hashtext(own.sha256)
                                  and sha256 = own.sha256 and medium_id <> $2 and not motion)) from own) as "with_its_bytes!",
                      (select earlier.medium_id from own, uploads_at($1, own.place ->> 'path') earlier
                       where earlier.motion and earlier.medium_id in (table had_its_pixels) limit 1) as is_motion_of,
                      exists (select from media where album_id = $1 and hidden and pixels = any($3) and id <> $2
                              union all select from had_its_pixels where (select hidden from media where album_id = $1 and id = medium_id)) as "is_like_hidden!",
                      exists (select from tombstones where album_id = $1 and digest = any($3)) as "was_deleted!",
                      (select bool_or(restores_deleted) from own) is true as "restores_deleted!",
                      array(select id from media where album_id = $1 and hidden and pixels is null
                              and (select true from publications where album_id = $1 and medium_id = id)) as "hidden_without_digest!"
               where not exists (select from publications where album_id = $1 and medium_id = $2)"#,
            self.id, medium.0, pixels
        };
        Ok(leads.fetch_optional(&mut *self.tx).await?)
    }

    /// Of two copies of a picture, the user may have deleted one. If the other has lost its file, this may be that file.
    async fn is_to_stay_out(&mut self, medium: MediumId, pixels: &[String], leads: &Leads) -> Result<bool> {
        if !(leads.was_deleted && self.stays_deleted(pixels, leads.restores_deleted).await?) {
            return Ok(false);
        }
        let kept = query_scalar! {
            "select id from media where album_id = $1 and id <> $2 and pixels = any($3)",
            self.id, medium.0, pixels
        };
        let kept: Vec<Uuid> = kept.fetch_all(&mut *self.tx).await?;
        for copy in kept {
            if !self.files_of(MediumId(copy)).await?.contains(&Presence::There) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A save that broke off shows nothing, so only its id is kept, and that a user hid it. Where the hiding came
    /// from an earlier picture at its path, the new one is compared with that picture itself.
    async fn replace_unreadable(&mut self, medium: MediumId, at_its_path: &[Uuid]) -> Result<()> {
        let rejected = query_scalar! {
            "select id from media where album_id = $1 and id = any($2) and state = 'rejected'
               and not exists (select from publications where album_id = $1 and medium_id = id)",
            self.id, at_its_path
        };
        let rejected: Vec<Uuid> = rejected.fetch_all(&mut *self.tx).await?;
        for broken in rejected.into_iter().map(MediumId) {
            if !self.is_elsewhere(broken).await? {
                let empty = query! {
                    "with gone as (delete from uploads where album_id = $1 and medium_id = $2 and not motion)
                     update media set favorite = false, hidden = hidden and not exists (
                         select from media where album_id = $1 and id = any($3) and hidden and state <> 'rejected')
                     where album_id = $1 and id = $2",
                    self.id, broken.0, at_its_path
                };
                empty.execute(&mut *self.tx).await?;
                self.merge(broken, medium, false).await?;
            }
        }
        Ok(())
    }
}
