//! When movies and photobooks are planned, and what a failed one leaves behind.

use mekiki_domain::album::Movies;
use mekiki_domain::keepsake::KeepsakeKind;
use mekiki_domain::media_info::Cause;
use mekiki_store::{AlbumChanges, layout};

use crate::harness::Stored;

#[tokio::test(flavor = "multi_thread")]
async fn music_that_was_stored_unchecked_is_deleted_only_once_its_rejection_commits() {
    let stored = Stored::start().await;
    let (store, album) = (&stored.store, stored.album().await);
    for day in 1..=10 {
        stored.publish(&stored.admit(album, &format!("IMG_202406{day:02}_120000.jpg")).await, 0.0, 0.5).await;
    }
    stored.execute("update publications set signature = ('x' || encode(sha256(medium_id::text::bytea), 'hex'))::bit(256)").await;
    let period = "2024-06".parse().unwrap();
    let movie =
        store.make_keepsake(album, KeepsakeKind::Movie, period, None, |it| it.music = true).await.unwrap();
    let key = layout::music(&movie).unwrap();
    assert_eq!(key, format!("albums/{album}/keepsakes/{}/music", movie.id), "where 0.1.0 put it");
    store.objects.put(&key, "not a sound".into()).await.unwrap();
    let (job, cause) = (movie.job(), Cause::new("unreadable_music", "no sound"));

    stored.execute(
        "create function refuse() returns trigger language plpgsql as 'begin raise exception ''no''; end'",
    )
    .await;
    stored
        .execute(
            "create constraint trigger at_commit after update on keepsakes initially deferred
         for each row execute function refuse()",
        )
        .await;
    store.fail_keepsake(&job, &cause, false).await.unwrap_err();
    store.objects.get(&key).await.unwrap();

    stored.execute("drop trigger at_commit on keepsakes").await;
    store.fail_keepsake(&job, &cause, false).await.unwrap();
    store.empty_trash().await.unwrap();
    assert!(!store.keepsake(album, movie.id).await.unwrap().music && store.objects.get(&key).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_schedule_makes_each_just_ended_period_once_when_imports_have_settled() {
    let stored = Stored::start().await;
    let (store, album) = (&stored.store, stored.album().await);
    let add = async |month: u8, days: std::ops::RangeInclusive<u8>| {
        for day in days {
            stored
                .publish(
                    &stored.admit(album, &format!("IMG_2024{month:02}{day:02}_120000.jpg")).await,
                    0.0,
                    0.5,
                )
                .await;
        }
    };
    let settle = async || {
        let unalike_and_long_ago =
            "with unalike as (update publications set signature = ('x' || encode(sha256(medium_id::text::bytea), 'hex'))::bit(256))
                                    update media set queued_at = now() - interval '1 hour'";
        sqlx::query(unalike_and_long_ago).execute(&stored.database).await.unwrap();
    };
    let made_at = async |now: &str| {
        let made =
            store.make_due_keepsakes(&store.album(album).await.unwrap(), now.parse().unwrap()).await.unwrap();
        Vec::from_iter(made.iter().map(|keepsake| format!("{} {}", keepsake.kind, keepsake.period)))
    };
    let is_due_soon = async || {
        let due = sqlx::query_scalar::<_, bool>(
            "select keepsakes_due_at <= now() + interval '10 minutes' from albums",
        );
        due.fetch_one(&stored.database).await.unwrap()
    };
    let (last_second_of_june, july) = ("2024-06-30T14:59:59Z", "2024-06-30T15:00:00Z");
    add(6, 1..=9).await;
    settle().await;
    assert_eq!(made_at(july).await, [""; 0]);
    assert_eq!(made_at("2999-01-01T00:00Z").await, [""; 0]);
    assert!(!is_due_soon().await, "a quiet album rests until its month ends");

    add(6, 10..=10).await;
    assert!(is_due_soon().await);
    assert_eq!(made_at(july).await, [""; 0], "an upload came a moment ago");
    let unfinished = stored.admit(album, "undated.jpg").await;
    settle().await;
    assert_eq!(made_at(july).await, [""; 0], "a medium is unfinished");
    stored.publish(&unfinished, 0.0, 0.5).await;
    assert_eq!(made_at(last_second_of_june).await, [""; 0], "the quarter is not over in Tokyo");
    assert_eq!(made_at("2024-10-01T00:00Z").await, [""; 0], "another quarter has ended since");
    assert_eq!(made_at(july).await, ["movie 2024-Q2"]);

    add(6, 11..=23).await;
    settle().await;
    let set = async |movies, photobooks| {
        let changes =
            AlbumChanges { movies: Some(movies), photobooks: Some(photobooks), ..Default::default() };
        store.change_album(album, changes).await.unwrap();
    };
    set(Movies::Off, false).await;
    assert_eq!(made_at(july).await, [""; 0]);
    set(Movies::Monthly, true).await;
    assert_eq!(made_at(july).await, ["movie 2024-06", "photobook 2024-06"]);
    let everything = mekiki_store::Paging { after: 0, limit: 9 };
    let book = store.keepsakes(album, everything).await.unwrap().items.pop().unwrap();
    store.fail_keepsake(&book.job(), &Cause::new("too_few", "one was hidden"), false).await.unwrap();
    made_at(july).await;
    let due = store.take_due_keepsakes(9).await.unwrap();
    assert!(due.iter().any(|it| it.job() == book.job()), "it may have enough by now");
    for keepsake in store.keepsakes(album, everything).await.unwrap().items {
        store.delete_keepsake(album, keepsake.id).await.unwrap();
    }
    assert_eq!(made_at(july).await, [""; 0], "what was deleted stays so");

    sqlx::query("update publications set taken = taken + interval '900 years'")
        .execute(&stored.database)
        .await
        .unwrap();
    store.make_keepsake(album, KeepsakeKind::Movie, "2924-06".parse().unwrap(), None, |_| {}).await.unwrap();
    assert!(
        made_at("2924-07-02T00:00Z").await.contains(&"movie 2924-06".to_owned()),
        "it was made before its end"
    );
}
