//! The TOML file in which an operator describes a pipeline: a base, and what differs from it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use mekiki_domain::ids::sha256_hex;
use mekiki_domain::pipeline::{DEFAULT_PIPELINE, ModelFile, Pipeline};
use serde_json::{Value, json};

/// The pipeline, and the files to upload for it by their digests.
pub fn read(path: &Path, registered: &[Pipeline]) -> anyhow::Result<(Pipeline, Vec<(String, PathBuf)>)> {
    let mut given: serde_json::Map<String, Value> = toml::from_str(&fs::read_to_string(path)?)?;
    let named = |name: &Value| {
        registered.iter().find(|pipeline| *name == pipeline.name).map(|pipeline| json!(pipeline))
    };
    let base = given.remove("base").unwrap_or_else(|| DEFAULT_PIPELINE.into());
    let mut pipeline =
        named(&base).with_context(|| format!("its base, {base}, is not a registered pipeline"))?;
    pipeline["name"] = given.remove("name").context("it needs a name")?;
    let mut own_files = Vec::new();
    for (step, settings) in given {
        let settings = match (step.as_str(), settings) {
            ("pose", Value::Bool(false)) => {
                pipeline["pose"].take();
                continue;
            }
            ("pose", Value::Bool(true)) => Default::default(),
            ("prepare" | "faces" | "pose" | "scene", Value::Object(settings)) => settings,
            _ => bail!("{step} is none of name, base, [prepare], [faces], [pose] and [scene]"),
        };
        if pipeline[&step].is_null() {
            pipeline[&step] = named(&DEFAULT_PIPELINE.into()).unwrap_or_default()[&step].take();
        }
        let known =
            Vec::from_iter(pipeline[&step].as_object().into_iter().flat_map(|step| step.keys().cloned()))
                .join(", ");
        for (key, value) in settings {
            let slot = pipeline[&step]
                .get_mut(&key)
                .with_context(|| format!("[{step}] has no {key}; it has {known}"))?;
            *slot = match (slot.is_object(), value) {
                (true, Value::String(file)) => json!(find_model(&file, path, registered, &mut own_files)?),
                (true, _) => bail!("{step}.{key} takes the path of a model file"),
                (false, value) => {
                    ensure!(
                        value.is_u64() || (value.is_number() && slot.is_f64()),
                        "{step}.{key} takes a {}number, without quotes",
                        if slot.is_f64() { "" } else { "whole " }
                    );
                    value
                }
            };
        }
    }
    let pipeline: Pipeline = serde_json::from_value(pipeline)?;
    pipeline.check().map_err(anyhow::Error::msg)?;
    Ok((pipeline, own_files))
}

/// A file beside the description, or else a model that a registered pipeline has under this name.
fn find_model(
    file: &str,
    beside: &Path,
    registered: &[Pipeline],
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
            let mut known = registered.iter().flat_map(Pipeline::models).filter(|model| model.file == file);
            let first = known.next().with_context(|| format!("{}: {error}", path.display()))?;
            ensure!(
                known.all(|other| other == first),
                "several registered models are called {file}; give the file itself"
            );
            Ok(first.clone())
        }
    }
}
