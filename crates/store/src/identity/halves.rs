//! A photo and its motion: joining them by an identifier or by a guess, and parting them again.

use mekiki_domain::identity::{Evidence, LONGEST_MOTION_SECONDS, Looks, Relation, WIDEST_GAP, relation};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Kind, MediaInfo};
use sqlx::{query, query_scalar};
use uuid::Uuid;

use crate::Variant;
use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError};

impl Store {
    /// Joins the video halves of a Live Photo to its photo, whichever came first. False where the
    /// job's own medium is no more.
    pub async fn pair(&self, job: &Job, pair_id: &str, info: &MediaInfo) -> Result<bool> {
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(false) };
        // A clip that a user has parted stays so, also when its file is saved again. What is to stay deleted
        // joins nothing, since it would take the other half with it.
        let note = query! {
            "with own as materialized (select * from uploads where album_id = $1 and medium_id = $2)
             update media set pair_id = $3, pair_half = $4, pixels = coalesce(pixels, ($5::text[])[1])
             where album_id = $1 and id = $2 and not parted
               and not exists (select from own, uploads_at($1, own.place ->> 'path') earlier
                               where (select parted from media where album_id = $1 and id = earlier.medium_id))
               and (exists (select from own where restores_deleted)
                    or not exists (select from tombstones where album_id = $1 and digest = any($5)))",
            locked.id, job.medium_id.0, pair_id, Variant(info.kind), &info.pixels
        };
        if note.execute(&mut *locked.tx).await?.rows_affected() == 0 {
            return Ok(true);
        }
        let joined = locked.pair_by_identifier(pair_id).await?;
        locked.commit().await?;
        Ok(!joined.contains(&job.medium_id))
    }

    /// Makes a medium of each clip that is the photo's motion, with the photo's marks and corrections.
    pub async fn part_motion(&self, album: AlbumId, photo: MediumId) -> Result<Vec<Job>> {
        let (mut locked, mut jobs) = (self.lock(album).await?, Vec::new());
        let photo = locked.resolve(photo).await?;
        let clips = query_scalar! {
            r#"select distinct sha256 as "sha256!" from uploads where album_id = $1 and medium_id = $2 and motion"#,
            locked.id, photo.0
        };
        let clips: Vec<String> = clips.fetch_all(&mut *locked.tx).await?;
        if clips.is_empty() {
            return Err(StoreError::Conflict("this is no photo with a motion clip"));
        }
        locked.forget_motion(photo).await?;
        for sha256 in clips {
            // A new id, since what lies under its old one in the object store is still being removed.
            let job = locked.insert_medium(None, false, None, &Default::default()).await?;
            // It stays, also if the user once deleted another copy of it.
            let part = query! {
                "with moved as (update uploads set medium_id = $3, motion = false, restores_deleted = true
                                where album_id = $1 and medium_id = $2 and sha256 = $4),
                      renamed as (update aliases set medium_id = $3 where album_id = $1 and medium_id = $2 and sha256 = $4)
                 update media set parted = true, favorite = photo.favorite, hidden = photo.hidden, correction = photo.correction
                 from media photo where (media.album_id, media.id) = ($1, $3) and (photo.album_id, photo.id) = ($1, $2)",
                locked.id, photo.0, job.medium_id.0, sha256
            };
            part.execute(&mut *locked.tx).await?;
            jobs.push(job);
        }
        locked.announce_if_published(photo).await?;
        locked.commit().await.map(|()| jobs)
    }
}

impl LockedAlbum {
    /// Returns the clips that it joined. One of whose faces something was said waits for the photo's faces.
    pub async fn pair_by_identifier(&mut self, pair_id: &str) -> Result<Vec<MediumId>> {
        let halves = query! {
            r#"select id, pair_half = 'photo' as "is_photo!", case pair_half
                   when 'photo' then exists (select from publications where album_id = $1 and medium_id = media.id)
                   else not exists (select from statements where album_id = $1 and medium_id = media.id) end as "is_ready!"
               from media where album_id = $1 and pair_id = $2 order by position"#,
            self.id, pair_id
        };
        let (photos, videos): (Vec<_>, Vec<_>) =
            halves.fetch_all(&mut *self.tx).await?.into_iter().partition(|half| half.is_photo);
        let Some(photo) = photos.first() else { return Ok(Vec::new()) };
        let clips = Vec::from_iter(
            videos.iter().filter(|clip| clip.is_ready || photo.is_ready).map(|it| MediumId(it.id)),
        );
        for &clip in &clips {
            self.join_as_motion(clip, MediumId(photo.id)).await?;
        }
        if photos.len() > 1 {
            self.match_halves_by_name(pair_id).await?;
        }
        Ok(clips)
    }

    /// For a medium that was just published, whichever half it is. A clip is then no medium any more.
    pub async fn pair_by_name(
        &mut self,
        medium: MediumId,
        info: &MediaInfo,
        clock: jiff_sqlx::DateTime,
    ) -> Result<()> {
        if info.duration > Some(LONGEST_MOTION_SECONDS) {
            return Ok(());
        }
        // Videos have an index of their own, which a parameter for the kind would rule out.
        let near = query_scalar! {
            r#"select medium_id as "id!" from (
                   select *, clock_time(own) from publications own where $4 and kind = 'video'
                   union all select *, clock_time(own) from publications own where not $4 and kind = 'photo') other
               where album_id = $1 and clock_time is not null
                 and taken between $2::timestamp - make_interval(secs => $3) and $2 + make_interval(secs => $3)
               order by tiebreak"#,
            self.id, clock, WIDEST_GAP.as_secs_f64(), info.kind == Kind::Photo
        };
        let near = near.fetch_all(&mut *self.tx).await?;
        if near.is_empty() {
            return Ok(());
        }
        let described = self.describe(&[&[medium.0], near.as_slice()].concat(), None).await?;
        let Some((own, others)) = described.split_first() else { return Ok(()) };
        // Looks cost a query, so they are compared only where they would decide.
        let if_alike = Evidence { same_path: false, is_elsewhere: false, looks: Looks::Alike };
        for other in others.iter().filter(|it| relation(&it.facts, &own.facts, if_alike) == Relation::Halves)
        {
            if self.look_alike(own.id, other.id).await? {
                let (photo, clip) = if info.kind == Kind::Photo { (own, other) } else { (other, own) };
                return self.join_as_motion(clip.id, photo.id).await;
            }
        }
        Ok(())
    }

    pub(super) async fn join_as_motion(&mut self, clip: MediumId, photo: MediumId) -> Result<()> {
        // An earlier file of this clip would otherwise become a second clip when the two are parted. Its copy for
        // browsers stays, since the new file may be cut short.
        let forget = query! {
            "delete from uploads where album_id = $1 and medium_id = $3 and motion and external_id is null
               and place ->> 'path' in (select place ->> 'path' from uploads where album_id = $1 and medium_id = $2)",
            self.id, clip.0, photo.0
        };
        forget.execute(&mut *self.tx).await?;
        self.pass_on_statements(clip, photo).await?;
        self.merge(clip, photo, true).await?;
        self.redate(&[photo.0]).await?;
        self.announce_if_published(photo).await
    }

    /// For a photo that loses its motion.
    pub async fn forget_motion(&mut self, photo: MediumId) -> Result<()> {
        let forget = query! {
            "update aliases set pixels = null where album_id = $1 and medium_id = $2 and motion",
            self.id, photo.0
        };
        forget.execute(&mut *self.tx).await?;
        self.drop_playback(photo).await
    }

    /// An edited Live Photo keeps its original's identifier. Then only the names say which video is
    /// whose, and deleting one of the two must not take the other's.
    async fn match_halves_by_name(&mut self, pair_id: &str) -> Result<()> {
        let gained: Vec<Uuid> = query_scalar! {
            r#"with halves as (select medium_id, sha256, motion, lower(regexp_replace(name, '\.[^.]*$', '')) as stem, position
                               from uploads join media on media.id = medium_id
                               where uploads.album_id = $1 and media.album_id = $1 and pair_id = $2),
                    best as (select distinct on (video.sha256) video.sha256, video.medium_id as holder, photo.medium_id as photo
                             from halves video join halves photo using (stem) where video.motion and not photo.motion
                             order by video.sha256, photo.position),
                    moved as (update uploads set medium_id = photo from best
                              where album_id = $1 and medium_id = holder and uploads.sha256 = best.sha256),
                    renamed as (update aliases set medium_id = photo from best
                                where album_id = $1 and medium_id = holder and aliases.sha256 = best.sha256)
               select distinct unnest(array[photo, holder]) as "id!" from best where photo <> holder"#,
            self.id, pair_id
        }
        .fetch_all(&mut *self.tx)
        .await?;
        for photo in gained {
            self.announce_if_published(MediumId(photo)).await?;
        }
        Ok(())
    }
}
