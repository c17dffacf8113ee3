//! Which of mekiki's own workers are alive.

use std::time::Duration;

use sqlx::query;
use uuid::Uuid;

use crate::{Result, Store};

pub const WORKER_BEAT: Duration = Duration::from_secs(10);
/// Two heartbeats may be missed.
const SILENT_FOR: Duration = Duration::from_secs(35);

/// One process's worker for one queue.
#[derive(Clone, Copy)]
pub struct WorkerId(Uuid);

pub struct LiveWorkers {
    pub count: u64,
    /// Of all together.
    pub slots: usize,
}

impl WorkerId {
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }
}

impl Store {
    pub async fn worker_is_alive(&self, worker: WorkerId, queue: &str, slots: usize) -> Result<()> {
        let beat = query! {
            "with forgotten as (delete from workers where id in (
                 select id from workers where id <> $1 and seen_at < now() - interval '1 hour' for update skip locked))
             insert into workers (id, queue, slots) values ($1, $2, $3) on conflict (id) do update set seen_at = now()",
            worker.0, queue, slots as i32
        };
        beat.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn worker_has_stopped(&self, worker: WorkerId) -> Result<()> {
        query!("delete from workers where id = $1", worker.0).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn live_workers(&self, queues: &[&str]) -> Result<LiveWorkers> {
        let sums = query! {
            r#"select count(*) as "count!", coalesce(sum(slots), 0) as "slots!" from workers
               where queue = any($1) and seen_at > now() - make_interval(secs => $2)"#,
            queues as _, SILENT_FOR.as_secs_f64()
        };
        let sums = sums.fetch_one(&self.pool).await?;
        Ok(LiveWorkers { count: sums.count as u64, slots: sums.slots as usize })
    }
}
