//! Exported records as a file of JSON Lines or Parquet.

mod json_column;
mod page;
mod parquet_file;
mod schema;

use arrow_schema::ArrowError;
use parquet::errors::ParquetError;

pub use crate::page::{RawPage, read_page, write_page};
pub use crate::parquet_file::ParquetFile;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("a row does not fit the columns; use the mekiki of the server's release")]
    Misfit(#[from] ArrowError),
    #[error(transparent)]
    Parquet(#[from] ParquetError),
}

/// A file in the making, in memory.
pub enum RowFile {
    JsonLines(Vec<u8>),
    Parquet(Box<ParquetFile>),
}

impl RowFile {
    pub fn json_lines() -> Self {
        Self::JsonLines(Vec::new())
    }

    pub fn parquet() -> Result<Self, ExportError> {
        Ok(Self::Parquet(Box::new(ParquetFile::new()?)))
    }

    /// `row` is one JSON object without line breaks.
    pub fn add(&mut self, row: &str) -> Result<(), ExportError> {
        match self {
            Self::JsonLines(bytes) => {
                bytes.extend_from_slice(row.as_bytes());
                bytes.push(b'\n');
                Ok(())
            }
            Self::Parquet(file) => file.add(row),
        }
    }

    pub fn finish(self) -> Result<Vec<u8>, ExportError> {
        match self {
            Self::JsonLines(bytes) => Ok(bytes),
            Self::Parquet(file) => file.finish(),
        }
    }
}
