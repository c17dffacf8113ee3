//! Requests that wait for something to finish.

use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use utoipa::IntoParams;

const LONGEST_WAIT_SECONDS: u64 = 60;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Wait {
    /// How many seconds, up to 60, to wait for the work to finish before answering.
    wait: Option<u64>,
}

pub(crate) struct Waiter {
    began: Instant,
    patience: Duration,
}

impl Wait {
    pub fn begin(self) -> Waiter {
        Waiter {
            began: Instant::now(),
            patience: Duration::from_secs(self.wait.unwrap_or(0).min(LONGEST_WAIT_SECONDS)),
        }
    }
}

impl Waiter {
    pub fn waited(&self) -> Duration {
        self.began.elapsed()
    }

    /// Sleeps for a fifth of the time waited so far. False once it is time to answer instead.
    pub async fn pause(&mut self, stop: &CancellationToken) -> bool {
        let waited = self.waited();
        let pause = tokio::time::sleep((waited / 5).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        waited < self.patience && stop.run_until_cancelled(pause).await.is_some()
    }
}
