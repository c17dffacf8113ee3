//! Models that are loaded once and then shared.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::lock;

struct Entry<Key, T> {
    key: Key,
    /// Locked while its model loads, so that one caller loads it and other models stay usable.
    slot: Arc<Mutex<Option<Arc<T>>>>,
    last_use: Instant,
}

pub(crate) struct Loaded<Key, T>(Mutex<Vec<Entry<Key, T>>>);

impl<Key: PartialEq, T> Loaded<Key, T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// It waits for those that are loading.
    pub fn all(&self) -> Vec<Arc<T>> {
        lock(&self.0).iter().filter_map(|entry| lock(&entry.slot).clone()).collect()
    }

    pub fn get<E>(&self, key: Key, load: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let (mut entries, last_use) = (lock(&self.0), Instant::now());
        let index = entries.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
            entries.push(Entry { key, slot: Arc::default(), last_use });
            entries.len() - 1
        });
        entries[index].last_use = last_use;
        let slot = entries[index].slot.clone();
        drop(entries);
        let mut slot = lock(&slot);
        match &*slot {
            Some(model) => Ok(model.clone()),
            None => Ok(slot.insert(Arc::new(load()?)).clone()),
        }
    }

    /// Drops those that nobody has asked for in this time, unless they are wanted. Runs under way finish first.
    pub fn unload(&self, idle: Duration, is_wanted: impl Fn(&Key) -> bool) -> Vec<Key> {
        let is_spare = |entry: &mut Entry<Key, T>| {
            let is_loading = Arc::strong_count(&entry.slot) > 1;
            !is_loading && entry.last_use.elapsed() >= idle && !is_wanted(&entry.key)
        };
        let spare = Vec::from_iter(lock(&self.0).extract_if(.., is_spare));
        spare.into_iter().map(|entry| entry.key).collect()
    }
}
