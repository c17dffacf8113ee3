//! The CPU time that this process has spent on each part of the work, for `mekiki bench`.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

static SPENT: Mutex<BTreeMap<&str, Duration>> = Mutex::new(BTreeMap::new());

pub fn cpu_by_part() -> BTreeMap<&'static str, Duration> {
    SPENT.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Runs `work` off the async threads, and books its CPU time to `part`.
pub(crate) fn compute<T: Send + 'static>(
    part: &'static str,
    work: impl FnOnce() -> T + Send + 'static,
) -> tokio::task::JoinHandle<T> {
    tokio::task::spawn_blocking(move || {
        let (before, output) = (thread_cpu(), work());
        *SPENT.lock().unwrap_or_else(PoisonError::into_inner).entry(part).or_default() +=
            thread_cpu() - before;
        output
    })
}

fn thread_cpu() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a value that outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
