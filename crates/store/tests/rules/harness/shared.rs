//! Servers that start once, for all the tests of a process.

use std::path::PathBuf;
use std::sync::{Mutex, Once};

use tokio::runtime::Runtime;
use tokio::sync::{OnceCell, oneshot};

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Starts it on a thread that never ends, since a server dies with the thread that started it.
pub async fn shared<T, F>(cell: &'static OnceCell<T>, start: fn() -> F) -> &'static T
where
    T: Send,
    F: Future<Output = T> + 'static,
{
    let on_own_thread = async || {
        let (sender, started) = oneshot::channel();
        std::thread::spawn(move || {
            Runtime::new().unwrap().block_on(async {
                sender.send(start().await).ok();
                std::future::pending::<()>().await
            })
        });
        started.await.expect("the shared server starts")
    };
    cell.get_or_init(on_own_thread).await
}

/// For what a shared server keeps on disk, since nothing drops a static.
pub fn remove_at_exit(folder: impl Into<PathBuf>) {
    extern "C" fn remove() {
        FOLDERS.lock().unwrap().iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: `remove` is a plain function that uses no thread's state.
    REGISTERED.call_once(|| assert_eq!(unsafe { libc::atexit(remove) }, 0));
    FOLDERS.lock().unwrap().push(folder.into());
}
