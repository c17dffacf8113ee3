//! The files in which an operator has labelled media.

mod coco;
mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use mekiki_domain::evaluation::Truth;
use mekiki_domain::pipeline::{Pipeline, SCENE};
use unicode_normalization::UnicodeNormalization;

#[derive(Debug, Default, PartialEq)]
pub struct Labels {
    pub media: BTreeMap<PathBuf, Truth>,
    /// Columns that mean nothing to the pipeline.
    pub ignored: BTreeSet<String>,
}

impl Labels {
    /// File names are relative to `folder`, or else to the file itself.
    pub fn add_file(
        &mut self,
        path: &Path,
        folder: Option<&Path>,
        pipeline: &Pipeline,
    ) -> anyhow::Result<()> {
        let bytes = std::fs::read(path)?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!is_malformed && !text.contains('\0'), "it is not text in UTF-8; save it so");
        let folder = folder.or(path.parent()).unwrap_or(path);
        let rows =
            match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
                Some("csv" | "tsv") => rows::of_csv(&text)?,
                Some("jsonl" | "ndjson") => rows::of_json_lines(&text)?,
                Some("json") => {
                    for (file, annotations) in coco::read(&text)? {
                        self.truth(folder, &file)?.annotations.get_or_insert_default().extend(annotations);
                    }
                    return Ok(());
                }
                _ => bail!("its name must end in .json for COCO, .csv or .jsonl"),
            };
        for (line, cells) in rows {
            self.add_row(cells, folder, pipeline).with_context(|| format!("line {line}"))?;
        }
        Ok(())
    }

    fn truth(&mut self, folder: &Path, file: &str) -> anyhow::Result<&mut Truth> {
        let file = file.replace('\\', "/");
        let spellings = [file.clone(), file.nfc().collect(), file.nfd().collect()];
        let path = spellings
            .iter()
            .find_map(|file| folder.join(file).canonicalize().ok().filter(|path| path.is_file()));
        let path = path.with_context(|| {
            format!("there is no file {}; --media names their folder", folder.join(&file).display())
        })?;
        Ok(self.media.entry(path).or_default())
    }

    fn add_row(
        &mut self,
        mut cells: BTreeMap<String, Vec<String>>,
        folder: &Path,
        pipeline: &Pipeline,
    ) -> anyhow::Result<()> {
        let file = cells
            .remove("file")
            .and_then(|mut values| values.pop())
            .context("it needs a column `file`, with a file's name")?;
        let (truth, mut ignored) = (self.truth(folder, &file)?, Vec::new());
        for (column, values) in cells {
            let steps = pipeline.extra.iter().map(|(name, step)| (name.as_str(), step.kind()));
            let step = steps.chain([(SCENE, SCENE)]).find(|(name, _)| name.eq_ignore_ascii_case(&column));
            let is_number = |value: &String| value.replace(',', ".").parse::<f64>().is_ok();
            let (name, kind) = step.map_or((column.as_str(), None), |(name, kind)| (name, Some(kind)));
            match (column.as_str(), kind) {
                ("person", _) => {
                    for person in values.iter().map(|name| name.nfc().collect::<String>()) {
                        ensure!(
                            *truth.person.get_or_insert(person.clone()) == person,
                            "{file} has two people, and can have one"
                        );
                    }
                }
                ("caption" | "captions", _) => truth.captions.extend(values),
                ("scenes", _) => add_labels(truth, SCENE, &values),
                ("quality", _) | (_, Some("score")) => add_score(truth, name, &values)?,
                (_, Some("external")) if !values.is_empty() && values.iter().all(is_number) => {
                    add_score(truth, name, &values)?
                }
                (_, Some(_)) => add_labels(truth, name, &values),
                (_, None) => ignored.push(column),
            }
        }
        self.ignored.extend(ignored);
        Ok(())
    }
}

fn add_labels(truth: &mut Truth, step: &str, values: &[String]) {
    let labels = values
        .iter()
        .flat_map(|value| value.split(';'))
        .map(|label| label.trim().nfc().collect::<String>().to_lowercase());
    truth.labels.entry(step.to_owned()).or_default().extend(labels.filter(|label| !label.is_empty()));
}

fn add_score(truth: &mut Truth, step: &str, values: &[String]) -> anyhow::Result<()> {
    for value in values {
        let score = value.replace(',', ".").parse().ok().filter(|score: &f64| score.is_finite());
        let score = score.with_context(|| format!("{step} takes a number, and has {value:?}"))?;
        ensure!(
            *truth.scores.entry(step.to_owned()).or_insert(score) == score,
            "the file has two different scores for {step}"
        );
    }
    Ok(())
}
