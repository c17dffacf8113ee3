//! Makes the tables by which the default models run in 8-bit integers. The example `calibrate` calls it.

use mekiki_domain::picture::{Frame, Picture};
use mekiki_domain::pipeline::ModelFile;

use crate::convert::calibration::{Part, measure};
use crate::convert::{Numbers, Recipe, Result};
use crate::pixels::resized;
use crate::runtime::{Role, Runtime, Tensor, Values};
use crate::scene::vocabulary::Vocabulary;
use crate::scene::{imagenet, siglip, words};
use crate::{Defaults, Device, Engine, ModelFolders, faces};

/// Each table's name and its JSON, which has a line for each value.
pub fn tables(
    folders: &ModelFolders,
    photos: &[Picture],
    texts: &[String],
) -> Result<Vec<(&'static str, String)>> {
    let (defaults, runtime) = (Defaults::with(folders), Runtime::start(Device::OnnxRuntime)?);
    let table = |file: &ModelFile, role: &Role, part, inputs: Vec<Tensor>| -> Result<String> {
        let recipe = Recipe { numbers: Numbers::Floats, ..role.recipe(file, false) };
        let ranges = measure(&runtime.onnx, (&file.file, &folders.path(file)?, recipe), part, &inputs)?;
        let lines =
            ranges.iter().map(|(name, range)| Ok(format!("{name:?}: {}", serde_json::to_string(range)?)));
        Ok(format!("{{\n{}\n}}\n", lines.collect::<Result<Vec<_>>>()?.join(",\n")))
    };
    let of_pictures = |file, role: &Role, part, pictures: &[Picture]| {
        let inputs = pictures.iter().map(|picture| {
            let planes = role.encoding.planes(&resized(picture, role.trial_size));
            Tensor {
                shape: [&[1][..], &planes.shape].concat(),
                values: Values::Float32(planes.values.into()),
            }
        });
        table(file, role, part, inputs.collect())
    };

    let detector = Engine::new(folders.clone(), Device::OnnxRuntime)?
        .model(&defaults.faces.detector, &faces::DETECTOR)?;
    let mut aligned = Vec::new();
    for photo in photos {
        let frame = Frame::new(photo.clone(), None, photo.size);
        aligned.extend(faces::aligned_patches(&detector, &frame, defaults.faces.min_score)?);
    }
    let (file, tokenizer) =
        (&defaults.siglip.classifier, defaults.siglip.tokenizer.as_ref().ok_or("no tokenizer")?);
    let vocabulary = Vocabulary::open(folders, file, tokenizer)?;
    let texts = texts.iter().map(|text| vocabulary.input(text)).collect::<Result<_>>()?;
    Ok(vec![
        (
            "resnet",
            of_pictures(&defaults.resnet.classifier, &imagenet::CLASSIFIER, Part::Convolutions, photos)?,
        ),
        ("sface", of_pictures(&defaults.faces.embedder, &faces::EMBEDDER, Part::LastLayer, &aligned)?),
        ("siglip-pictures", of_pictures(file, &siglip::PICTURES, Part::Encoder, photos)?),
        ("siglip-text", table(file, &words::TEXT, Part::Encoder, texts)?),
    ])
}
