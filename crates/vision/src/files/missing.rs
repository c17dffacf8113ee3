//! Telling a user which model files are missing, and how to get them.

use std::fmt;
use std::path::PathBuf;

use super::catalog::Source;

#[derive(Debug)]
pub struct MissingModels {
    pub(super) files: Vec<MissingFile>,
    /// Where to put them.
    pub(super) folder: PathBuf,
}

#[derive(Debug)]
pub(super) struct MissingFile {
    name: String,
    megabytes: Option<f32>,
    addresses: Vec<String>,
    reasons: Vec<String>,
}

impl MissingFile {
    pub fn new(name: &str, source: Option<&Source>, reasons: Vec<String>) -> Self {
        let addresses = source.iter().flat_map(|source| source.addresses).map(|&it| it.to_owned()).collect();
        Self { name: name.to_owned(), megabytes: source.map(|source| source.megabytes), addresses, reasons }
    }
}

impl fmt::Display for MissingModels {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "these model files are missing, and no picture can be analysed without them.\n")?;
        for MissingFile { name, megabytes, addresses, reasons } in &self.files {
            writeln!(out, "  {name}{}", megabytes.map(|size| format!(", {size} MB")).unwrap_or_default())?;
            for address in addresses {
                writeln!(out, "    Address: {address}")?;
            }
            if addresses.is_empty() {
                writeln!(out, "    Get it from whoever made the pipeline.")?;
            }
            writeln!(out, "    Problem: {}\n", reasons.join("; "))?;
        }
        writeln!(out, "To go on, do one of these, and then start mekiki again:")?;
        writeln!(out, "  - Connect this computer to the internet.")?;
        writeln!(
            out,
            "  - Download the files in a browser, and save them under these names in {}",
            self.folder.display()
        )?;
        write!(
            out,
            "  - On another computer, run `mekiki models fetch FOLDER`. Copy that folder here, and set MEKIKI_MODELS_DIR to it."
        )
    }
}
