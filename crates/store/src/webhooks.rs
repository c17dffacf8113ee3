//! The webhook's outbox.

use std::collections::HashMap;
use std::time::Duration;

use mekiki_domain::event::{Change, Event};
use mekiki_domain::monitoring::WebhookLoad;
use sqlx::query;

use crate::events::query_events;
use crate::{Result, Store, variant_name};

pub struct Delivery {
    position: i64,
    pub event: Event,
    /// This one included.
    pub attempts: i32,
}

impl Store {
    /// A webhook hears of what happens after it was first configured.
    pub async fn enable_webhook(&self) -> Result<()> {
        query! {
            "update feed set webhook_position = $1 where webhook_position is null",
            self.end_of_feed().await?
        }
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Deliveries that are due. Each is due again after `lease`, in case the caller dies. Of new
    /// events only the `wanted` types are queued, or all if that is empty.
    pub async fn take_deliveries(
        &self,
        wanted: &[Change],
        limit: i64,
        lease: Duration,
    ) -> Result<Vec<Delivery>> {
        query! {
            "with behind as (select webhook_position from feed where webhook_position < $2 for update skip locked),
                  fresh as (select position, type from events
                            where position > (table behind) and position <= $2 order by position limit 10000),
                  queued as (insert into webhook_deliveries (position) select position from fresh
                             where cardinality($1::text[]) = 0 or type::text = any($1) on conflict do nothing)
             update feed set webhook_position = (select max(position) from fresh) where exists (select from fresh)",
            &Vec::from_iter(wanted.iter().map(variant_name)), self.feed_horizon().await?
        }
        .execute(&self.pool)
        .await?;
        let due = query! {
            "update webhook_deliveries set attempts = attempts + 1, due_at = now() + make_interval(secs => $2)
             where position = any(array(select position from webhook_deliveries where due_at <= now()
                                        order by due_at, position limit $1 for update skip locked))
             returning position, attempts",
            limit, lease.as_secs_f64()
        };
        let attempts = HashMap::<_, _>::from_iter(
            due.map(|row| (row.position, row.attempts)).fetch_all(&self.pool).await?,
        );
        if attempts.is_empty() {
            return Ok(Vec::new());
        }
        let events = query_events! {
            "select",
            "from events where position = any($1) order by position",
            &Vec::from_iter(attempts.keys().copied())
        };
        let deliveries =
            events.map(|(position, event)| Delivery { position, event, attempts: attempts[&position] });
        Ok(deliveries.fetch_all(&self.pool).await?)
    }

    pub async fn webhook_load(&self) -> Result<WebhookLoad> {
        let load = query! {
            r#"select webhook_position is not null as "enabled!", (select count(*) from webhook_deliveries) as "backlog!",
                      (select extract(epoch from now() - timestamp)::float8 from events
                       where position = (select min(position) from webhook_deliveries)) as oldest_seconds
               from feed"#
        };
        let row = load.fetch_one(&self.pool).await?;
        Ok(WebhookLoad {
            enabled: row.enabled,
            backlog: row.backlog as u64,
            oldest_seconds: row.oldest_seconds,
            ..Default::default()
        })
    }

    pub async fn delivered(&self, delivery: &Delivery) -> Result<()> {
        query!("delete from webhook_deliveries where position = $1", delivery.position)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn deliver_later(&self, delivery: &Delivery, delay: Duration) -> Result<()> {
        query! {
            "update webhook_deliveries set due_at = now() + make_interval(secs => $2) where position = $1",
            delivery.position, delay.as_secs_f64()
        }
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
