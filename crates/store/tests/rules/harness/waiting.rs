//! Waiting for something that happens in the background.

use std::time::{Duration, Instant};

/// Only a bound for a test that is stuck: nothing is timed against it.
pub const PATIENCE: Duration = Duration::from_secs(480);

pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
