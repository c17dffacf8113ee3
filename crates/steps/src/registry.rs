//! The kinds that a process knows, and the checks that a pipeline passes before it is registered.

use std::collections::BTreeMap;
use std::sync::Arc;

use mekiki_domain::decisions::DECISIONS;
use mekiki_domain::ids::sha256_hex;
use mekiki_domain::media_info::PrepareSettings;
use mekiki_domain::pipeline::{
    CORE_STEPS, EACH, EXTERNAL, FACES, FacesSettings, PREPARE, Pipeline, PoseSettings, Registered,
    SceneSettings, Table, Tables, check_name,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::kind::within;
use crate::kinds::{EachFace, GraphKind};
use crate::runnable::waves;
use crate::{LocalKind, Runnable, Step, decisions, kinds};

const MOST_STEPS: usize = 32;

#[derive(Clone)]
pub struct Kinds(BTreeMap<&'static str, Entry>);

#[derive(Clone, Copy)]
struct Entry {
    models: &'static [&'static str],
    read: fn(&Table) -> Result<Step, String>,
}

impl Default for Kinds {
    fn default() -> Self {
        let external = Entry { models: &[], read: |table| settings_in(table).map(Step::External) };
        Self(BTreeMap::from([(EXTERNAL, external)]))
            .with::<FacesSettings>()
            .with::<PoseSettings>()
            .with::<SceneSettings>()
            .with_graph::<kinds::Classifier>()
            .with_graph::<kinds::Score>()
    }
}

impl Kinds {
    /// It replaces a kind of the same name.
    pub fn with<K: LocalKind>(mut self) -> Self {
        self.0.insert(K::NAME, Entry { models: K::MODELS, read: local::<K> });
        self
    }

    fn with_graph<K: GraphKind>(mut self) -> Self {
        let read = |table: &Table| match table.settings.contains_key(EACH) {
            true => local::<EachFace<K>>(table),
            false => local::<K>(table),
        };
        self.0.insert(K::NAME, Entry { models: K::MODELS, read });
        self
    }

    /// The settings of a kind that name model files.
    pub fn models(&self, kind: &str) -> &'static [&'static str] {
        self.0.get(kind).map_or(&[], |entry| entry.models)
    }

    /// Checks a new pipeline, fills in its defaults, and gives each step its version.
    pub fn define(&self, mut tables: Tables) -> Result<Registered, String> {
        check_name("name", &tables.name)?;
        check_prepare(&tables.prepare).map_err(|fault| format!("{PREPARE}.{fault}"))?;
        if tables.steps().count() > MOST_STEPS {
            return Err(format!("a pipeline may have {MOST_STEPS} steps at most"));
        }
        let (mut deciding, mut steps) = (BTreeMap::new(), BTreeMap::new());
        for (name, table) in &mut tables.steps {
            let Some(table) = table.as_mut().filter(|table| table.is_step(name)) else { continue };
            table.check(name)?;
            let step = self.read(name, table)?;
            step.check().map_err(|fault| format!("{name}.{fault}"))?;
            table.settings = step.table().settings;
            if table.settings.contains_key(EACH) && !table.needs.iter().any(|needed| needed == FACES) {
                table.needs.push(FACES.to_owned());
            }
            let own = [json!(name), json!(tables.prepare), step.versioned()];
            let kind = (step.kind() != name).then(|| json!(step.kind()));
            deciding.insert(name.clone(), Vec::from_iter(own.into_iter().chain(kind)));
            steps.insert(name.clone(), step);
        }
        let definition = Pipeline::try_from(tables)?;
        decisions::check(&definition, &steps).map_err(|fault| format!("{DECISIONS}.{fault}"))?;
        let mut versions =
            BTreeMap::from([(PREPARE.to_owned(), digest(json!([PREPARE, definition.prepare, null])))]);
        for name in waves(&definition)?.concat() {
            let needed = definition.needs(&name).iter().map(|needed| json!(versions[needed]));
            let version = digest(deciding[&name].iter().cloned().chain(needed).collect());
            versions.insert(name, version);
        }
        Ok(Registered { definition, versions })
    }

    /// Fails where the pipeline has a kind or a setting of a later release.
    pub fn load(&self, pipeline: Registered) -> Result<Runnable, String> {
        let tables = Tables::from(pipeline.definition.clone());
        let steps = tables.steps().map(|(name, table)| Ok((name.to_owned(), self.read(name, table)?)));
        Ok(Runnable { steps: steps.collect::<Result<_, String>>()?, waves: waves(&pipeline)?, pipeline })
    }

    fn read(&self, name: &str, table: &Table) -> Result<Step, String> {
        let Some(entry) = self.0.get(table.kind(name)) else {
            let kinds = Vec::from_iter(self.0.keys().copied().filter(|kind| !CORE_STEPS.contains(kind)));
            return Err(format!("[{name}] needs a kind, which is one of {}", kinds.join(", ")));
        };
        let step = (entry.read)(table).map_err(|fault| format!("[{name}] {fault}"))?;
        table.has_only(name, &step.table()).map(|()| step)
    }
}

fn local<K: LocalKind>(table: &Table) -> Result<Step, String> {
    Ok(Step::Local(Arc::new(settings_in::<K>(table)?)))
}

fn settings_in<S: DeserializeOwned>(table: &Table) -> Result<S, String> {
    serde_path_to_error::deserialize(&table.settings).map_err(|error| error.to_string())
}

fn check_prepare(settings: &PrepareSettings) -> Result<(), String> {
    within("photo_pixels", settings.photo_pixels, 1e4..=17e6)?;
    within("video_pixels", settings.video_pixels, 1e4..=9e6)?;
    within("sample_seconds", settings.sample_seconds, 0.1..=60.0)?;
    within("max_frames", settings.max_frames, 1.0..=1000.0)
}

/// Equal settings must keep giving the same digest, or a new pipeline would not share stored results.
fn digest(mut deciding: Value) -> String {
    deciding.sort_all_objects();
    sha256_hex(deciding.to_string())[..16].to_owned()
}
