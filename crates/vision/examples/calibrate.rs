//! Writes the tables in `src/convert/ranges/`. Afterwards, raise `convert::REVISION`.
//!
//! Usage: calibrate CACHE_FOLDER TEXTS JPEG...
//!
//! TEXTS has a search or a caption on each line. The present tables come from the five samples and, in the order of their
//! names, the first 48 photos of LIVE In the Wild, 24 of WIDER FACE and 16 of Adience. Their texts are 60 English and 60
//! Japanese captions that no search figure uses, and two phrases for each scene label.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use mekiki_domain::geometry::Size;
use mekiki_domain::picture::Picture;
use mekiki_vision::{ModelFolders, calibration};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args_os().skip(1).map(PathBuf::from));
    let [cache, texts, photos @ ..] = &arguments[..] else {
        return Err("usage: calibrate CACHE_FOLDER TEXTS JPEG...".into());
    };
    let folders =
        ModelFolders { given: env::var_os("MEKIKI_MODELS_DIR").map(PathBuf::from), cache: cache.clone() };
    let texts = Vec::from_iter(fs::read_to_string(texts)?.lines().map(str::to_owned));
    let photos = photos.iter().map(|path| decode(path)).collect::<Result<Vec<_>, _>>()?;
    for (name, table) in calibration::tables(&folders, &photos, &texts)? {
        fs::write(format!("{}/src/convert/ranges/{name}.json", env!("CARGO_MANIFEST_DIR")), table)?;
    }
    Ok(())
}

fn decode(path: &Path) -> Result<Picture, Box<dyn Error>> {
    let image = turbojpeg::decompress(&fs::read(path)?, turbojpeg::PixelFormat::RGB)?;
    Ok(Picture { size: Size { width: image.width as u32, height: image.height as u32 }, rgb: image.pixels })
}
