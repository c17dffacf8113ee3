//! Reading the words of a search. This process does it itself, so they reach no queue and wait behind no upload.

use std::collections::HashMap;
use std::time::Duration;

use mekiki_domain::access::AlbumView;
use mekiki_domain::pipeline::{Registered, SceneSettings};
use mekiki_domain::search::Words;
use mekiki_steps::{ModelFolders, VisionError, is_familiar, read_words};
use mekiki_store::layout;
use tokio::task::spawn_blocking;

use crate::Context;
use crate::problem::Problem;

/// Each takes a core for under a tenth of a second.
pub(crate) const AT_ONCE: usize = 2;
/// Enough to load the model, but not always to download it. The download continues in the background.
const PATIENCE: Duration = Duration::from_secs(50);
const PRELOAD_INTERVAL: Duration = Duration::from_secs(60);

impl Context {
    /// The one that has seen most of the album, if any has, and how many media that leaves out.
    pub(crate) async fn text_model(&self, view: AlbumView) -> Result<(Option<SceneSettings>, u64), Problem> {
        let (counts, pipelines, rollout) =
            tokio::try_join!(self.store.scene_models(view), self.store.pipelines(), self.store.rollout())?;
        let seen_by =
            |pipeline: Registered| Some((*counts.get(&pipeline.scene.classifier.sha256)?, pipeline));
        let able = pipelines.into_iter().filter(|pipeline| pipeline.scene.reads_words()).filter_map(seen_by);
        let total = counts.values().sum::<i64>();
        // Of a model's pipelines, the album's own gives the thresholds, or else the first: adding one changes no search.
        let own = rollout.choose(view.album, None, None, &HashMap::new());
        let (count, pipeline) =
            able.rev().max_by_key(|(count, pipeline)| (*count, pipeline.name == own)).unzip();
        Ok((pipeline.map(|pipeline| pipeline.definition.scene), (total - count.unwrap_or(0)) as u64))
    }

    /// Loads the stable pipeline's model, now and after a promotion.
    pub(crate) async fn keep_words_ready(&self) -> ! {
        let mut loaded = None;
        loop {
            let stable = self.store.rollout().await.ok().map(|rollout| rollout.stable);
            if let Some(name) = stable.filter(|name| self.config.preloads && Some(name) != loaded.as_ref())
                && let Ok(pipeline) = self.registered(&name).await
                && (!pipeline.scene.reads_words() || self.embed(&pipeline.scene, "ready").await.is_ok())
            {
                loaded = Some(name);
            }
            tokio::time::sleep(PRELOAD_INTERVAL).await;
        }
    }

    pub(crate) async fn embed(&self, scene: &SceneSettings, text: &str) -> Result<Option<Words>, Problem> {
        self.ask_model(scene, text, read_words).await
    }

    pub(crate) async fn is_familiar(&self, scene: &SceneSettings, word: &str) -> Result<bool, Problem> {
        self.ask_model(scene, word, is_familiar).await
    }

    async fn ask_model<T: Send + 'static>(
        &self,
        scene: &SceneSettings,
        text: &str,
        ask: fn(&ModelFolders, &SceneSettings, &str) -> Result<T, VisionError>,
    ) -> Result<T, Problem> {
        let (folders, scene, text) = (self.config.models.clone(), scene.clone(), text.to_owned());
        let reading = async {
            let turn = self.reading_words.clone().acquire_owned().await;
            let mut own_files = Vec::new();
            for file in scene.tokenizer.iter().chain([&scene.classifier]).filter(|file| folders.lacks(file)) {
                own_files.push((file.clone(), self.store.objects.get(&layout::model(&file.sha256)).await?));
            }
            let embedding = spawn_blocking(move || {
                let _turn = turn;
                own_files.iter().try_for_each(|(file, bytes)| folders.install(file, bytes))?;
                ask(&folders, &scene, &text)
            });
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(embedding.await??)
        };
        let answer = tokio::time::timeout(PATIENCE, reading)
            .await
            .unwrap_or_else(|_| Err("the text model is still loading".into()));
        answer.map_err(|error| Problem::unavailable("Search by words", error))
    }
}
