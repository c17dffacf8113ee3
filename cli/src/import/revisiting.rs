//! A folder that was added before, in which files have since been moved, deleted or thrown away.

use std::collections::{HashMap, HashSet};

use mekiki_api::references::CheckFolders;
use mekiki_domain::circumstances::Known;
use mekiki_domain::ids::AlbumId;
use mekiki_domain::upload::FolderCheck;
use reqwest::Method;

use super::walk::FoundFile;
use super::{Added, ImportOptions, add_file, look_up};
use crate::client::Client;

/// Their paths fit into one request.
const FOLDERS_A_CALL: usize = 50;

pub(super) async fn check_folders(
    client: &Client,
    album: AlbumId,
    folders: &[String],
    dry_run: bool,
) -> anyhow::Result<FolderCheck> {
    let (path, mut all) = (format!("/v1/albums/{album}/folder-checks"), FolderCheck::default());
    for folders in folders.chunks(FOLDERS_A_CALL) {
        let call = CheckFolders { folders: folders.to_vec(), dry_run };
        let check: FolderCheck = client.send(|| Ok(client.request(Method::POST, &path).json(&call))).await?;
        all.missing += check.missing;
        all.overwritten.extend(check.overwritten);
    }
    Ok(all)
}

/// The `new` files in two rounds. The first has pictures whose old paths other files have taken, since the album
/// has to know that they still exist before it takes those files for edits of them.
pub(super) async fn moved_first(
    client: &Client,
    album: AlbumId,
    folders: &[String],
    files: &[FoundFile],
    new: Vec<usize>,
) -> anyhow::Result<[Vec<usize>; 2]> {
    let mut overwritten = HashMap::<_, HashSet<_>>::new();
    if new.len() > 1 {
        for file in check_folders(client, album, folders, true).await?.overwritten {
            overwritten.entry(file.size).or_default().insert(file.sha256);
        }
    }
    let is_moved = |&index: &usize| {
        let (file, of_its_size) = (&files[index], overwritten.get(&files[index].size));
        of_its_size.is_some_and(|digests| file.sha256().is_some_and(|own| digests.contains(&own)))
    };
    Ok(tokio::task::block_in_place(|| new.into_iter().partition::<Vec<_>, _>(is_moved)).into())
}

/// Of files in Takeout's trash, hides those that the album has already, unless a file that is `kept` is the same
/// medium. Only the user deletes. Returns how many those are.
pub(super) async fn hide_trashed(
    client: &Client,
    album: AlbumId,
    trashed: &[FoundFile],
    kept: &[Option<Added>],
    options: &ImportOptions,
) -> anyhow::Result<usize> {
    let digests = tokio::task::block_in_place(|| {
        Vec::from_iter(trashed.iter().map(|file| file.sha256().unwrap_or_default()))
    });
    let (kept, mut count) = (HashSet::<_>::from_iter(kept.iter().flatten().filter_map(Added::medium)), 0);
    for (file, added) in trashed.iter().zip(look_up(client, album, &digests, options).await?) {
        if added.as_ref().and_then(Added::medium).is_some_and(|medium| !kept.contains(&medium)) {
            let hidden = FoundFile { known: Known { hidden: true, ..file.known.clone() }, ..file.clone() };
            add_file(client, album, &hidden, options, true).await?;
            count += 1;
        }
    }
    Ok(count)
}
