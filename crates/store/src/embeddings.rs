//! Adding the published embeddings to records.

use std::collections::HashMap;

use mekiki_domain::record::{Record, StepEmbeddings};
use sqlx::query;

use crate::{Result, Store};

impl Store {
    pub async fn add_embeddings(&self, records: Vec<&mut Record>) -> Result<()> {
        let (albums, media): (Vec<_>, Vec<_>) =
            records.iter().map(|record| (record.album_id.0, record.id.0)).unzip();
        let rows = query! {
            r#"select own.medium_id, step as "step!", model as "model!", embeddings::vector[] as "vectors!"
               from (select distinct * from unnest($1::uuid[], $2::uuid[])) wanted (album_id, medium_id)
               join publications own using (album_id, medium_id)
               join step_results found on (found.album_id, found.medium_id) = (own.album_id, own.medium_id) and step_id = any(own.results)
               where embeddings is not null and model is not null order by step"#,
            &albums, &media
        };
        let mut by_medium = HashMap::<_, Vec<_>>::new();
        for row in rows.fetch_all(&self.pool).await? {
            let vectors = row.vectors.into_iter().map(Vec::from).collect();
            by_medium.entry(row.medium_id).or_default().push(StepEmbeddings {
                step: row.step,
                model: row.model,
                vectors,
            });
        }
        for record in records {
            record.embeddings = Some(by_medium.get(&record.id.0).cloned().unwrap_or_default());
        }
        Ok(())
    }
}
