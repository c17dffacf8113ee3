//! Printing what became of an import's files.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::PathBuf;

use mekiki_domain::ids::{AlbumId, BurstId, MediumId, PersonId};
use mekiki_domain::media_info::{Cause, Kind};
use mekiki_domain::record::{Record, Status};

use super::{Added, Import, wait};
use crate::client::Client;
use crate::table;
use crate::terminal::{note, print_json_line, printable};

const BATCH: usize = 100;
/// A longer table would scroll the summary, and any failures, out of sight.
const MOST_ROWS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Table,
    Json,
}

#[derive(Default)]
struct Tally {
    media: HashSet<MediumId>,
    photos: usize,
    videos: usize,
    faces: usize,
    people: HashSet<PersonId>,
    bursts: HashSet<BurstId>,
    analyzed_files: usize,
    unanalysed: usize,
    deleted: usize,
}

/// Returns whether every file was analysed.
pub async fn print(client: &Client, import: Import, format: Format) -> anyhow::Result<bool> {
    let mut tally = Tally::default();
    if format == Format::Table && !import.files.is_empty() {
        writeln!(io::stdout(), "{}", table::heading())?;
    }
    for batch in import.files.chunks(BATCH) {
        for ((path, added), record) in batch.iter().zip(records(client, import.album, batch).await?) {
            let file = path.to_string_lossy().into_owned();
            match (added, record) {
                (Added::Refused(cause), _) => {
                    tally.unanalysed += 1;
                    print_refusal(file, cause, format)?;
                }
                (_, Some(record)) => {
                    tally.count(&record);
                    match format {
                        Format::Json => print_json_line(&Record { file, ..record })?,
                        Format::Table
                            if record.status == Status::Analyzed && tally.analyzed_files > MOST_ROWS => {}
                        Format::Table => writeln!(io::stdout(), "{}", table::row(&record, &file))?,
                    }
                }
                (_, None) => tally.deleted += 1,
            }
        }
    }
    if format == Format::Table && tally.analyzed_files > MOST_ROWS {
        writeln!(
            io::stdout(),
            "… and {} more; `mekiki export` prints every record",
            tally.analyzed_files - MOST_ROWS
        )?;
    }
    summarize(&import, &tally);
    Ok(tally.unanalysed == 0 && import.passed.unreadable.is_empty())
}

/// Each file's current record.
async fn records(
    client: &Client,
    album: AlbumId,
    files: &[(PathBuf, Added)],
) -> anyhow::Result<Vec<Option<Record>>> {
    let ids = Vec::from_iter(files.iter().filter_map(|(_, added)| added.medium()));
    let by_id: HashMap<_, _> =
        client.records(album, &ids).await?.into_iter().map(|record| (record.id, record)).collect();
    let mut records = Vec::new();
    for (_, added) in files {
        records.push(match added.medium() {
            Some(id) if by_id.contains_key(&id) => by_id.get(&id).cloned(),
            // It has since joined another medium, or been deleted.
            Some(id) => wait(client, album, id).await?,
            None => None,
        });
    }
    Ok(records)
}

fn print_refusal(file: String, cause: &Cause, format: Format) -> anyhow::Result<()> {
    match format {
        Format::Table => {
            Ok(writeln!(io::stdout(), "{}", table::failure_row("rejected", Some(cause), &file))?)
        }
        Format::Json => {
            let mut record = serde_json::json!(mekiki_domain::record::Content::default());
            let known = serde_json::json!({
                "id": null, "external_id": null, "file": file, "status": Status::Rejected, "error": cause, "pipeline": null,
                "album_id": null, "album_external_id": null, "uploads": [], "sha256": null, "analyzed_at": null,
            });
            record
                .as_object_mut()
                .zip(known.as_object())
                .into_iter()
                .for_each(|(all, known)| all.extend(known.clone()));
            print_json_line(&record)
        }
    }
}

impl Tally {
    fn count(&mut self, record: &Record) {
        if record.status != Status::Analyzed {
            self.unanalysed += 1;
            return;
        }
        self.analyzed_files += 1;
        if self.media.insert(record.id) {
            *if record.content.kind == Some(Kind::Video) { &mut self.videos } else { &mut self.photos } += 1;
            self.faces += table::faces_at_once(record);
            self.people.extend(record.content.faces.iter().filter_map(|face| face.person));
            self.bursts.extend(record.content.burst.map(|burst| burst.id));
        }
    }
}

fn summarize(import: &Import, tally: &Tally) {
    let some = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let (photos, videos) = (some(tally.photos, "photo"), some(tally.videos, "video"));
    note(format!(
        "\n{photos} and {videos}, with {} and {}.",
        some(tally.faces, "face"),
        some(tally.bursts.len(), "burst")
    ));
    let passed = &import.passed;
    for (count, what) in [
        (tally.people.len(), "People seen more than once"),
        (tally.unanalysed, "Not analysed"),
        (import.unchanged, "Unchanged since an earlier run"),
        (tally.analyzed_files - tally.media.len(), "Duplicates and halves of Live Photos"),
        (tally.deleted, "Deleted from the album earlier (--restore-deleted brings them back)"),
        (import.missing as usize, "Missing from their folders (`mekiki search --missing` lists them)"),
        (import.hidden, "Hidden, as put away in Google Photos"),
        (import.trashed, "Skipped, as in the trash of Google Photos"),
        (passed.sidecars, "Sidecars skipped"),
        (passed.system, "System and hidden entries skipped"),
        (passed.other, "Other files skipped"),
    ] {
        if count > 0 {
            note(format!("{what}: {count}"));
        }
    }
    passed.unreadable.iter().for_each(|entry| note(format!("Could not read {}", printable(entry))));
}
