//! A folder is changed at random. Nothing that a user said is lost, or lands on another picture.

use std::collections::HashMap;
use std::fs;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::{Desk, Folder, NOON};
use crate::embedded::Home;
use crate::harness::media::{dated, marked, numbered_pictures};

const FIRST_FILES: usize = 7;
const ROUNDS: usize = 7;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Said {
    favorite: bool,
    hidden: bool,
    /// Each picture has a year and a box of its own, so that a stray one shows.
    year: Option<usize>,
    drawn_at: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum File {
    Whole,
    CutShort,
    Deleted,
    Overwritten,
}

struct Picture {
    bytes: Vec<u8>,
    name: String,
    file: File,
    /// As it was first analysed.
    record: Value,
    said: Said,
    is_erased: bool,
}

struct Story<'a> {
    folder: Folder<'a>,
    random: StdRng,
    pictures: Vec<Picture>,
    unused: Vec<Vec<u8>>,
    /// The media that were made of files which were cut short, with their pictures.
    remains: HashMap<Value, usize>,
}

fn said_of(record: &Value) -> Said {
    let corrected = Some(&record["captured"]).filter(|captured| captured["source"] == "user");
    Said {
        favorite: record["favorite"] == true,
        hidden: record["hidden"] == true,
        year: corrected.map(|captured| captured["local"].as_str().unwrap()[..4].parse().unwrap()),
        drawn_at: record["drawn_faces"][0]["box"][0].as_f64().map(|left| left as usize),
    }
}

impl Story<'_> {
    fn new_name(&mut self) -> String {
        format!("{}/{:08x}.jpg", ["a", "b"][self.random.random_range(0..2)], self.random.random::<u32>())
    }

    /// A third have no time, and a third share one.
    fn add_picture(&mut self, name: String) {
        let (bytes, number) = (self.unused.pop().unwrap(), self.pictures.len());
        let bytes = match self.random.random_range(0..3) {
            0 => bytes,
            1 => dated(&bytes, NOON),
            _ => dated(&bytes, &format!("2021-01-{:02}T10:00:00", number + 1)),
        };
        self.folder.save(&name, &bytes);
        let (record, said) = (Value::Null, Said::default());
        self.pictures.push(Picture { bytes, name, file: File::Whole, record, said, is_erased: false });
    }

    /// One change to a file at most: a file that gets another name and other bytes at once is a new one.
    fn change_files(&mut self) {
        let mut renumbered = Vec::new();
        for number in 0..self.pictures.len() {
            let (choice, tag, name) =
                (self.random.random_range(0..9), self.random.random::<u32>(), self.new_name());
            let (folder, picture) = (&self.folder, &mut self.pictures[number]);
            match (picture.file, choice) {
                (File::Whole, 0) => {
                    fs::rename(folder.path(&picture.name), folder.path(&name)).unwrap();
                    picture.name = name;
                }
                (File::Whole, 1 | 2) => renumbered.push(number),
                (File::Whole, 3 | 4) | (File::CutShort, ..4) => {
                    (picture.bytes, picture.file) = (marked(&picture.bytes, tag), File::Whole);
                    folder.save(&picture.name, &picture.bytes);
                }
                (File::Whole, 5) if !picture.is_erased => {
                    folder.save(&picture.name, &picture.bytes[..picture.bytes.len() / 2]);
                    picture.file = File::CutShort;
                }
                (File::Whole, 6) => {
                    fs::remove_file(folder.path(&picture.name)).unwrap();
                    picture.file = File::Deleted;
                }
                (File::Whole, 7) if !self.unused.is_empty() => {
                    picture.file = File::Overwritten;
                    let name = picture.name.clone();
                    self.add_picture(name);
                }
                (File::Deleted | File::Overwritten, ..3) => {
                    folder.save(&name, &picture.bytes);
                    (picture.name, picture.file) = (name, File::Whole);
                }
                _ => {}
            }
        }
        let mut names = Vec::from_iter(renumbered.iter().map(|&number| self.pictures[number].name.clone()));
        names.shuffle(&mut self.random);
        for (number, name) in renumbered.into_iter().zip(names) {
            self.folder.save(&name, &self.pictures[number].bytes);
            self.pictures[number].name = name;
        }
    }

    async fn say_something(&mut self) {
        for (number, picture) in self.pictures.iter_mut().enumerate().filter(|(_, it)| !it.is_erased) {
            let (folder, Picture { record, said, .. }) = (&self.folder, &mut *picture);
            match self.random.random_range(0..12) {
                0 | 1 => {
                    folder.mark(record, "favorite").await;
                    said.favorite = true;
                }
                2 => {
                    folder.mark(record, "hidden").await;
                    said.hidden = true;
                }
                3 | 4 => {
                    folder.correct(record, "time", &said.year.insert(1950 + number).to_string()).await;
                }
                5 | 6 if said.drawn_at.is_none() => {
                    folder.draw(record, [*said.drawn_at.insert(number * 10) as u32, 330, 20, 20]).await;
                }
                7 if number % 3 == 0 => {
                    folder.desk.admin.delete(&folder.medium(record)).await.expect(204);
                    picture.is_erased = true;
                }
                _ => {}
            }
        }
    }

    async fn analyze_and_check(&mut self, story: &str) {
        let records = self.folder.analyze().await;
        for (number, picture) in self.pictures.iter_mut().enumerate() {
            let (case, of_file) =
                (format!("{story}, picture {number}, {:?}", picture.file), &records[&picture.name]);
            if picture.record.is_null() {
                picture.record = of_file.clone();
            }
            if picture.file == File::Overwritten && !self.folder.path(&picture.name).exists() {
                picture.file = File::Deleted;
            }
            match picture.file {
                File::Whole if picture.is_erased => assert_eq!(*of_file, Value::Null, "{case}"),
                File::Whole => assert_eq!(of_file["id"], picture.record["id"], "{case}"),
                File::CutShort if self.remains.insert(of_file["id"].clone(), number).is_none() => {
                    assert_eq!(
                        said_of(of_file),
                        Said { hidden: picture.said.hidden, ..Said::default() },
                        "{case}"
                    );
                }
                _ => {}
            }
            if !picture.is_erased {
                let now = self.folder.now(&picture.record).await;
                assert_eq!((&now["id"], said_of(&now)), (&picture.record["id"], picture.said), "{case}");
                let expected = json!([picture.file == File::Deleted, false]);
                assert_eq!(json!([now["missing"], now["damaged"]]), expected, "{case}");
            }
        }
        let all = self.folder.desk.admin.all(&format!("{}/media", self.folder.album)).await;
        let whole = all.iter().filter(|record| !self.remains.contains_key(&record["id"]));
        assert_eq!(whole.count(), self.pictures.iter().filter(|it| !it.is_erased).count(), "{story}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_that_was_said_is_lost_or_lands_on_another_picture() {
    let (desk, pictures) = (Desk::start(Home::new()).await, numbered_pictures(15));
    let seeds = std::env::var("MEKIKI_FOLDER_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let name = format!("seed-{seed}");
        let (folder, random) = (desk.folder(&name).await, StdRng::seed_from_u64(seed));
        // An empty folder would count as not mounted.
        ["a/notes.txt", "b/notes.txt"].into_iter().for_each(|file| folder.save(file, b"notes"));
        let mut story =
            Story { folder, random, pictures: Vec::new(), unused: pictures.clone(), remains: HashMap::new() };
        for _ in 0..FIRST_FILES {
            let name = story.new_name();
            story.add_picture(name);
        }
        story.analyze_and_check(&name).await;
        for round in 1..=ROUNDS {
            story.say_something().await;
            story.change_files();
            story.analyze_and_check(&format!("{name}, round {round}")).await;
        }
    }
}
