//! Which schedules have work. Asking Postgres costs nothing, while Temporal Cloud bills each run.

use mekiki_domain::chore::Chore;
use sqlx::query_scalar;

use crate::{Result, Store};

impl Store {
    /// However many workers ask, each chore is given out once in its interval.
    pub async fn take_due_chores(&self) -> Result<Vec<Chore>> {
        // `min` reads one entry of an index, whatever the planner expects of the rest.
        let due = query_scalar! {
            "with wanted (name, seconds, has_work) as (values
                 ('canary', 15, (select (state #>> '{candidate,canary_share}')::float8 > 0
                                        or state #> '{candidate,canary_albums,0}' is not null from rollout)),
                 ('keepsakes', 15, (select min(keepsakes_due_at) from albums) <= now()),
                 ('tidy', 60, (select min(due_at) from trash) <= now()),
                 ('reconcile', 15, exists (select from tasks where state = 'running')
                     or (select min(queued_at) from media where state = 'pending' and not bulk) < now() - interval '10 seconds'
                     or (select min(queued_at) from media where state = 'pending' and bulk) < now() - interval '10 seconds'
                     or (select min(due_at) from shadows) is not null
                     or least((select min(due_at) from media where bulk), (select min(due_at) from media where not bulk),
                              (select min(regroup_at) from albums), (select min(due_at) from keepsakes)) <= now())),
             due as (select * from wanted where has_work and not exists (
                         select from chores where name = wanted.name and woken_at > now() - make_interval(secs => seconds)))
             insert into chores select name, now() from due order by name
             on conflict (name) do update set woken_at = now()
             where chores.woken_at <= now() - make_interval(secs => (select seconds from due where name = chores.name))
             returning name"
        };
        Ok(due.fetch_all(&self.pool).await?.into_iter().map(|chore| chore.0).collect())
    }
}
