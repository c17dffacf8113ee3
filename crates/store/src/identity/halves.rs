//! A photo and its motion: joining them by an identifier or by a guess, and parting them again.

use mekiki_domain::capture::{Captured, Precision};
use mekiki_domain::identity::{Evidence, LONGEST_MOTION_SECONDS, Looks, Relation, WIDEST_GAP, relation};
use mekiki_domain::ids::{AlbumId, MediumId};
use mekiki_domain::job::Job;
use mekiki_domain::media_info::{Kind, MediaInfo};
use uuid::Uuid;

use crate::lock::LockedAlbum;
use crate::{Result, Store, StoreError, variant_name};

/// A query for the media of one kind whose time is within `$3` seconds of `$2`.
macro_rules! select_near {
    ($kind:literal) => {
        concat!(
            "select medium_id from publications
             where album_id = $1 and kind = '",
            $kind,
            "' and date_precision in ('second', 'hours')
               and taken between $2 - make_interval(secs => $3) and $2 + make_interval(secs => $3)
             order by tiebreak"
        )
    };
}

impl Store {
    /// Joins the video halves of a Live Photo to its photo, whichever came first. False where the
    /// job's own medium is no more.
    pub async fn pair(&self, job: &Job, pair_id: &str, info: &MediaInfo) -> Result<bool> {
        let Some(mut locked) = self.lock_for(job).await? else { return Ok(false) };
        // A clip that a user has parted stays so, also when its file is saved again. What is to stay deleted
        // joins nothing, since it would take the other half with it.
        let note = locked.query(
            "with own as materialized (select * from uploads where album_id = $1 and medium_id = $2)
             update media set pair_id = $3, pair_half = $4::media_kind, pixels = coalesce(pixels, $5[1])
             where album_id = $1 and id = $2 and not parted
               and not exists (select from own, uploads_at($1, own.place ->> 'path') earlier
                               where (select parted from media where album_id = $1 and id = earlier.medium_id))
               and (exists (select from own where restores_deleted)
                    or not exists (select from tombstones where album_id = $1 and digest = any($5)))",
        );
        let note = note.bind(job.medium_id.0).bind(pair_id).bind(variant_name(info.kind)).bind(&info.pixels);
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
        let clips = locked
            .scalar("select distinct sha256 from uploads where album_id = $1 and medium_id = $2 and motion");
        let clips: Vec<String> = clips.bind(photo.0).fetch_all(&mut *locked.tx).await?;
        if clips.is_empty() {
            return Err(StoreError::Conflict("this is no photo with a motion clip"));
        }
        locked.forget_motion(photo).await?;
        for sha256 in clips {
            // A new id, since what lies under its old one in the object store is still being removed.
            let job = locked.insert_medium(None, false, None, Default::default()).await?;
            // It stays, also if the user once deleted another copy of it.
            let part = locked.query(
                "with moved as (update uploads set medium_id = $3, motion = false, restores_deleted = true
                                where album_id = $1 and medium_id = $2 and sha256 = $4),
                      renamed as (update aliases set medium_id = $3 where album_id = $1 and medium_id = $2 and sha256 = $4)
                 update media set parted = true, favorite = photo.favorite, hidden = photo.hidden, correction = photo.correction
                 from media photo where (media.album_id, media.id) = ($1, $3) and (photo.album_id, photo.id) = ($1, $2)",
            );
            part.bind(photo.0).bind(job.medium_id.0).bind(sha256).execute(&mut *locked.tx).await?;
            jobs.push(job);
        }
        locked.announce_if_published(photo).await?;
        locked.commit().await.map(|()| jobs)
    }
}

impl LockedAlbum {
    /// Returns the clips that it joined. One of whose faces something was said waits for the photo's faces.
    pub async fn pair_by_identifier(&mut self, pair_id: &str) -> Result<Vec<MediumId>> {
        let halves = self.rows(
            "select id, pair_half = 'photo', case pair_half
                 when 'photo' then exists (select from publications where album_id = $1 and medium_id = media.id)
                 else not exists (select from statements where album_id = $1 and medium_id = media.id) end
             from media where album_id = $1 and pair_id = $2 order by position",
        );
        let halves: Vec<(Uuid, bool, bool)> = halves.bind(pair_id).fetch_all(&mut *self.tx).await?;
        let (photos, videos): (Vec<_>, Vec<_>) = halves.into_iter().partition(|(_, is_photo, _)| *is_photo);
        let Some(&(photo, _, takes_any)) = photos.first() else { return Ok(Vec::new()) };
        let clips = Vec::from_iter(
            videos.iter().filter(|(.., is_ready)| *is_ready || takes_any).map(|it| MediumId(it.0)),
        );
        for &clip in &clips {
            self.join_as_motion(clip, MediumId(photo)).await?;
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
        captured: &Captured,
    ) -> Result<()> {
        if captured.precision > Precision::Hours || info.duration > Some(LONGEST_MOTION_SECONDS) {
            return Ok(());
        }
        let near =
            self.scalar(if info.kind == Kind::Photo { select_near!("video") } else { select_near!("photo") });
        let near = near.bind(jiff_sqlx::DateTime::from(captured.local)).bind(WIDEST_GAP.as_secs_f64());
        let near: Vec<Uuid> = near.fetch_all(&mut *self.tx).await?;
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
        let forget = self.query(
            "delete from uploads where album_id = $1 and medium_id = $3 and motion and external_id is null
               and place ->> 'path' in (select place ->> 'path' from uploads where album_id = $1 and medium_id = $2)",
        );
        forget.bind(clip.0).bind(photo.0).execute(&mut *self.tx).await?;
        self.pass_on_statements(clip, photo).await?;
        self.merge(clip, photo, true).await?;
        self.redate(&[photo.0]).await?;
        self.announce_if_published(photo).await
    }

    /// For a photo that loses its motion.
    pub async fn forget_motion(&mut self, photo: MediumId) -> Result<()> {
        let forget =
            self.query("update aliases set pixels = null where album_id = $1 and medium_id = $2 and motion");
        forget.bind(photo.0).execute(&mut *self.tx).await?;
        self.drop_playback(photo).await
    }

    /// An edited Live Photo keeps its original's identifier. Then only the names say which video is
    /// whose, and deleting one of the two must not take the other's.
    async fn match_halves_by_name(&mut self, pair_id: &str) -> Result<()> {
        let gained: Vec<Uuid> = sqlx::query_scalar(
            r"with halves as (select medium_id, sha256, motion, lower(regexp_replace(name, '\.[^.]*$', '')) as stem, position
                              from uploads join media on media.id = medium_id
                              where uploads.album_id = $1 and media.album_id = $1 and pair_id = $2),
                   best as (select distinct on (video.sha256) video.sha256, video.medium_id as holder, photo.medium_id as photo
                            from halves video join halves photo using (stem) where video.motion and not photo.motion
                            order by video.sha256, photo.position),
                   moved as (update uploads set medium_id = photo from best
                             where album_id = $1 and medium_id = holder and uploads.sha256 = best.sha256),
                   renamed as (update aliases set medium_id = photo from best
                               where album_id = $1 and medium_id = holder and aliases.sha256 = best.sha256)
              select distinct unnest(array[photo, holder]) from best where photo <> holder",
        )
        .bind(self.album.id.0)
        .bind(pair_id)
        .fetch_all(&mut *self.tx)
        .await?;
        for photo in gained {
            self.announce_if_published(MediumId(photo)).await?;
        }
        Ok(())
    }
}
