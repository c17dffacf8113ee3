//! Starting a backfill, which an operator or a rollback does.

use mekiki_domain::ids::{AlbumId, TaskId};
use sqlx::{PgConnection, query};

use crate::Result;

pub struct NewBackfill {
    pub pipeline: String,
    pub album: Option<AlbumId>,
    pub rate: f64,
    /// Media that have the pipeline already are redone if their revision is lower.
    pub latest_revision: i32,
}

pub(crate) async fn insert_backfill(
    connection: &mut PgConnection,
    new: &NewBackfill,
    from: Option<&str>,
) -> Result<TaskId> {
    let id = TaskId::random();
    query! {
        "insert into tasks (id, kind, state, pipeline, from_pipeline, album_id, rate, album_position, counted_through, last_position)
         select $1, 'backfill', 'running', $2, $3, $4, $5, coalesce(own - 1, 0), coalesce(own - 1, 0), own
         from (select (select position from albums where id = $4) as own) album",
        id.0, &new.pipeline, from, new.album.map(|album| album.0), new.rate
    }
    .execute(connection)
    .await?;
    Ok(id)
}
