//! The TOML file in which an operator describes a pipeline: a base, and what differs from it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use mekiki_domain::decisions::{DECISIONS, Decisions};
use mekiki_domain::ids::sha256_hex;
use mekiki_domain::pipeline::{BUILT_IN_PIPELINES, ModelFile, Pipeline, Tables};
use mekiki_steps::Kinds;
use serde_json::{Value, json};

/// Where a file turns on a step that its base lacks, the step is this pipeline's.
const SOURCE_OF_STEPS: &str = BUILT_IN_PIPELINES[0];

pub struct PipelineFile {
    pub pipeline: Pipeline,
    pub base: String,
    /// A line for each setting that is not the base's.
    pub differences: Vec<String>,
    /// To upload, by their digests.
    pub own_files: Vec<(String, PathBuf)>,
}

/// A file that names no base builds on `stable`.
pub fn read(path: &Path, registered: &[Tables], stable: &str) -> anyhow::Result<PipelineFile> {
    let mut given: serde_json::Map<String, Value> = toml::from_str(&fs::read_to_string(path)?)?;
    let named = |name: &Value| {
        registered.iter().find(|pipeline| *name == pipeline.name).map(|pipeline| json!(pipeline))
    };
    let base = given.remove("base").unwrap_or_else(|| stable.into());
    let mut pipeline =
        named(&base).with_context(|| format!("its base, {base}, is not a registered pipeline"))?;
    pipeline["name"] = given.remove("name").context("it needs a name")?;
    let unchanged = pipeline.clone();
    let (kinds, default, mut own_files) =
        (Kinds::default(), named(&SOURCE_OF_STEPS.into()).unwrap_or_default(), Vec::new());
    for (name, changes) in given {
        let step = &mut pipeline[&name];
        if step.is_null() {
            *step = default[&name].clone();
        }
        let mut changes = match changes {
            Value::Object(changes) => changes,
            Value::Bool(true) if !step.is_null() => continue,
            Value::Bool(false) if !step.is_null() => {
                step.take();
                continue;
            }
            _ => {
                bail!("{name} is neither `name`, `base`, a table, nor a step of the base with true or false")
            }
        };
        let kind_of = |step: Option<&Value>| step.and_then(Value::as_str).map(str::to_owned);
        let before = kind_of(step.get("kind")).unwrap_or_else(|| name.clone());
        let kind = kind_of(changes.get("kind")).unwrap_or_else(|| before.clone());
        if kind != before {
            step.take();
        }
        for (key, value) in changes.iter_mut().filter(|(key, _)| kinds.models(&kind).contains(&key.as_str()))
        {
            let file =
                value.as_str().with_context(|| format!("{name}.{key} takes the path of a model file"))?;
            *value = json!(find_model(file, path, registered, &mut own_files)?);
        }
        if kind == DECISIONS {
            // TOML has no null with which to take back one of the base's.
            changes.values_mut().filter(|value| **value == false).for_each(|value| *value = Value::Null);
        }
        merge(step, changes.into());
    }
    let pipeline = kinds.define(serde_path_to_error::deserialize(pipeline)?).map_err(anyhow::Error::msg)?;
    let (pipeline, base) = (pipeline.definition, base.as_str().unwrap_or_default().to_owned());
    Ok(PipelineFile { differences: differences("", &unchanged, &json!(pipeline)), pipeline, base, own_files })
}

fn differences(name: &str, before: &Value, after: &Value) -> Vec<String> {
    let is_table = |value: &Value| value.is_object() && value.get("sha256").is_none();
    let shown = |value: &Value| match value["sha256"].as_str().zip(value["file"].as_str()) {
        Some((sha256, file)) => format!("{file} ({sha256:.8})"),
        None if value.is_null() => "none".to_owned(),
        None => value.to_string(),
    };
    match (before, after) {
        _ if before == after => Vec::new(),
        (Value::Null, _) if name == DECISIONS => differences(name, &json!(Decisions::default()), after),
        (Value::Null, _) if is_table(after) => vec![format!("{name}: added")],
        (_, Value::Null) if is_table(before) => vec![format!("{name}: removed")],
        (Value::Object(one), Value::Object(other)) if is_table(before) => {
            let within = |key: &String| {
                differences(format!("{name}.{key}").trim_start_matches('.'), &before[key], &after[key])
            };
            BTreeSet::from_iter(one.keys().chain(other.keys())).into_iter().flat_map(within).collect()
        }
        _ => vec![format!("{name}: {} in place of {}", shown(after), shown(before))],
    }
}

/// Tables are merged key by key, and anything else is replaced.
fn merge(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => {
            changes.into_iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, value) => *base = value,
    }
}

/// A file beside the description, or else a model that a registered pipeline has under this name.
fn find_model(
    file: &str,
    beside: &Path,
    registered: &[Tables],
    own_files: &mut Vec<(String, PathBuf)>,
) -> anyhow::Result<ModelFile> {
    let path = beside.parent().unwrap_or(beside).join(file);
    match fs::read(&path) {
        Ok(bytes) => {
            let model = ModelFile {
                file: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                sha256: sha256_hex(bytes),
            };
            own_files.push((model.sha256.clone(), path));
            Ok(model)
        }
        Err(error) => {
            let mut known = registered.iter().flat_map(Tables::models).filter(|model| model.file == file);
            let first = known.next().with_context(|| format!("{}: {error}", path.display()))?;
            ensure!(
                known.all(|other| other == first),
                "several registered models are called {file}; give the file itself"
            );
            Ok(first)
        }
    }
}
