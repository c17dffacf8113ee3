//! A pipeline as it is written in files, in the API and in the database: a table for each step.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{CORE_STEPS, EXTERNAL, Extra, FACES, ModelFile, POSE, Pipeline, SCENE, check_name};
use crate::decisions::DECISIONS;
use crate::ids::is_sha256;
use crate::media_info::PrepareSettings;
use crate::monitoring::OTHER_WORK;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Pipeline)]
pub struct Tables {
    pub name: String,
    pub prepare: PrepareSettings,
    /// By name, with `decisions`. Null leaves a step out.
    #[serde(flatten)]
    #[schema(value_type = BTreeMap<String, Value>)]
    pub steps: BTreeMap<String, Option<Table>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The step's name by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    #[serde(flatten)]
    pub settings: Map<String, Value>,
}

impl Tables {
    pub fn steps(&self) -> impl Iterator<Item = (&str, &Table)> {
        let tables = self.steps.iter().filter_map(|(name, table)| Some((name.as_str(), table.as_ref()?)));
        tables.filter(|(name, table)| table.is_step(name))
    }

    pub fn models(&self) -> impl Iterator<Item = ModelFile> {
        self.steps().flat_map(|(_, table)| table.models())
    }
}

impl Table {
    pub fn of(settings: &impl Serialize) -> Self {
        // Through text, since `json!` would widen 0.52 to 0.5199999809265137.
        let settings = serde_json::to_string(settings).and_then(|text| serde_json::from_str(&text));
        Self { settings: settings.expect("settings are an object"), ..Self::default() }
    }

    pub fn kind<'a>(&'a self, name: &'a str) -> &'a str {
        self.kind.as_deref().unwrap_or(name)
    }

    /// If not, it holds the decisions.
    pub fn is_step(&self, name: &str) -> bool {
        self.kind(name) != DECISIONS || name != DECISIONS
    }

    pub fn models(&self) -> Vec<ModelFile> {
        // A list of two texts would be read as a model too.
        let tables = self.settings.values().filter(|setting| setting.is_object());
        tables.filter_map(|setting| ModelFile::deserialize(setting).ok()).collect()
    }

    /// The rules that hold for every kind.
    pub fn check(&self, name: &str) -> Result<(), String> {
        check_name("a step's name", name)?;
        let kind = self.kind(name);
        if OTHER_WORK.contains(&name) || name == "base" {
            Err(format!("a step may not be called {name}"))
        } else if kind != name && (CORE_STEPS.contains(&name) || CORE_STEPS.contains(&kind)) {
            Err(format!("[{name}] cannot be of the kind {kind}: faces, pose and scene go by their own names"))
        } else if let Some(model) = self.models().iter().find(|model| !is_sha256(&model.sha256)) {
            Err(format!("the digest of {} is not a SHA-256 in lower-case hexadecimal", model.file))
        } else if self.optional && kind != EXTERNAL {
            Err(format!("[{name}] cannot be optional; only an external step can"))
        } else {
            Ok(())
        }
    }

    /// Refuses a setting that is misspelt, or that a later release added.
    pub fn has_only(&self, name: &str, known: &Self) -> Result<(), String> {
        let Some(key) = self.settings.keys().find(|key| !known.settings.contains_key(*key)) else {
            return Ok(());
        };
        Err(format!(
            "[{name}] has no {key}; it has {}",
            Vec::from_iter(known.settings.keys().cloned()).join(", ")
        ))
    }

    fn read<S: Serialize + DeserializeOwned>(&self, name: &str) -> Result<S, String> {
        let settings = S::deserialize(&self.settings).map_err(|fault| format!("[{name}] {fault}"))?;
        self.has_only(name, &Self::of(&settings)).map(|()| settings)
    }
}

impl TryFrom<Tables> for Pipeline {
    type Error = String;

    fn try_from(tables: Tables) -> Result<Self, String> {
        let steps = BTreeMap::from_iter(tables.steps());
        let required = |name| steps.get(name).ok_or_else(|| format!("every pipeline needs the {name} step"));
        let extra = steps.iter().filter(|(name, _)| !CORE_STEPS.contains(name)).map(|(&name, table)| {
            let step = match table.kind(name) {
                EXTERNAL => Extra::External { optional: table.optional, settings: table.read(name)? },
                kind => Extra::Local { kind: kind.to_owned(), settings: table.settings.clone() },
            };
            Ok((name.to_owned(), step))
        });
        let decisions =
            tables.steps.get(DECISIONS).and_then(Option::as_ref).filter(|it| !it.is_step(DECISIONS));
        Ok(Self {
            decisions: decisions.map(|table| table.read(DECISIONS)).transpose()?.unwrap_or_default(),
            faces: required(FACES)?.read(FACES)?,
            pose: steps.get(POSE).map(|table| table.read(POSE)).transpose()?,
            scene: required(SCENE)?.read(SCENE)?,
            extra: extra.collect::<Result<_, String>>()?,
            needs: steps.iter().map(|(&name, table)| (name.to_owned(), table.needs.clone())).collect(),
            name: tables.name,
            prepare: tables.prepare,
        })
    }
}

impl From<Pipeline> for Tables {
    fn from(Pipeline { name, prepare, faces, pose, scene, extra, decisions, mut needs }: Pipeline) -> Self {
        let core = [Some(Table::of(&faces)), pose.as_ref().map(Table::of), Some(Table::of(&scene))];
        let extra = extra.into_iter().map(|(name, step)| {
            let kind = Some(step.kind().to_owned()).filter(|kind| *kind != name);
            let table = match step {
                Extra::Local { settings, .. } => Table { kind, settings, ..Table::default() },
                Extra::External { optional, settings } => Table { kind, optional, ..Table::of(&settings) },
            };
            (name, Some(table))
        });
        let steps = CORE_STEPS.map(String::from).into_iter().zip(core).chain(extra).map(|(name, table)| {
            let needs = needs.remove(&name).unwrap_or_default();
            (name, table.map(|table| Table { needs, ..table }))
        });
        let decisions = (!decisions.is_empty()).then(|| (DECISIONS.to_owned(), Some(Table::of(&decisions))));
        Self { name, prepare, steps: steps.chain(decisions).collect() }
    }
}
