//! One suite for every object store.

use std::io;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use mekiki_domain::ids::sha256_hex;
use mekiki_domain::upload::Place;
use mekiki_store::Store;
use mekiki_store::objects::{ObjectError, Objects};

use super::Stored;

const MEBIBYTE: usize = 1 << 20;

pub async fn stores_streams_and_deletes(objects: &Objects) {
    let large: Bytes = (0..17 * MEBIBYTE).map(|index| (index % 251) as u8).collect();
    for (key, bytes) in
        [("a/empty", Bytes::new()), ("a/b/small", "small".into()), ("ab/large", large.clone())]
    {
        let chunks = stream::iter(
            bytes.chunks(MEBIBYTE).map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect::<Vec<_>>(),
        );
        assert_eq!(objects.put_stream(key, chunks).await.unwrap(), (bytes.len() as u64, sha256_hex(&bytes)));
        assert_eq!(objects.size(key).await.unwrap(), bytes.len() as u64);
        assert!(objects.get(key).await.unwrap() == bytes);
    }
    let (place, range) = (Place::Store { key: "ab/large".into() }, 8 * MEBIBYTE - 3..8 * MEBIBYTE + 3);
    let part = objects.read(&place, Some(range.start as u64..range.end as u64)).await.unwrap();
    assert_eq!(part.try_collect::<Vec<_>>().await.unwrap().concat(), large[range]);
    let mut whole = Vec::new();
    io::copy(&mut objects.open(&place).await.unwrap(), &mut whole).unwrap();
    assert!(whole == large);

    let broken = stream::iter([Ok(large), Err(io::ErrorKind::ConnectionReset.into())]);
    assert!(matches!(objects.put_stream("a/broken", broken).await, Err(ObjectError::Body(_))));
    assert!(matches!(objects.get("a/broken").await, Err(ObjectError::Missing)));

    objects.delete_prefix("a/").await.unwrap();
    assert!(matches!(objects.size("a/b/small").await, Err(ObjectError::Missing)));
    assert_eq!(objects.keys_older_than("ab/", Timestamp::MAX).await.unwrap(), ["ab/large"]);
    objects.delete("ab/large").await.unwrap();
    objects.delete("ab/large").await.expect("deleting nothing succeeds");
}

pub async fn sweeps_only_what_was_broken_off(stored: &Stored, store: Store) {
    let album = stored.album().await;
    let receive =
        async |text: &'static str| store.receive(album, stream::iter([Ok(text.into())])).await.unwrap();
    let admit = async |name: &str, place| store.admit(album, stored.upload(name, place)).await.unwrap();
    let exists = async |place: &Place| store.objects.read(place, None).await.is_ok();

    let died_before_its_row = receive("a").await.place();
    let died_before_its_answer = receive("b").await.place();
    admit("b", died_before_its_answer.clone()).await;
    let answered = receive("c").await;
    let unknown_to_the_backup = answered.place();
    admit("c", answered.place()).await;
    store.settle(answered, mekiki_domain::ids::UploadId::random()).await.unwrap();
    sqlx::query("delete from uploads where name = 'c'").execute(&stored.database).await.unwrap();
    let foreign = ["incoming/notes.txt", "presigned/a/b", "albums/holiday.jpg"];
    for key in foreign {
        store.objects.put(key, "theirs".into()).await.unwrap();
    }

    store.sweep(Timestamp::now() - SignedDuration::from_hours(1)).await.unwrap();
    assert!(exists(&died_before_its_row).await, "it may still be under way");

    let later = Timestamp::now() + SignedDuration::from_hours(1);
    store.sweep(later).await.unwrap();
    assert!(!exists(&died_before_its_row).await);
    assert!(exists(&died_before_its_answer).await);
    assert!(exists(&unknown_to_the_backup).await);
    for key in foreign {
        assert_eq!(store.objects.get(key).await.unwrap(), "theirs");
    }
    assert_eq!(store.objects.keys_older_than("incoming/", later).await.unwrap(), [foreign[0]]);

    // A write that stalls halfway is abandoned, and so cannot be finished.
    let (stalled, resume) = (tokio::sync::Notify::new(), tokio::sync::Notify::new());
    let body = stream::iter([Ok(Bytes::from(vec![0; 9 * MEBIBYTE]))]).chain(stream::once(async {
        stalled.notify_one();
        resume.notified().await;
        Ok(Bytes::from("end"))
    }));
    let (outcome, ()) = tokio::join!(store.receive(album, body), async {
        stalled.notified().await;
        store.sweep(later).await.unwrap();
        resume.notify_one();
    });
    assert!(outcome.is_err());
}
