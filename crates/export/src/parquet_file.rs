//! Rows of JSON to Parquet, through Arrow.

use std::sync::Arc;

use arrow_json::ReaderBuilder;
use arrow_json::reader::Decoder;
use mekiki_domain::export::ExportRow;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::ExportError;
use crate::json_column::JsonColumn;
use crate::schema::columns_of;

/// These two bound the memory that unwritten rows take.
const BATCH_ROWS: usize = 256;
const ROW_GROUP_BYTES: usize = 32 << 20;

pub struct ParquetFile {
    decoder: Decoder,
    writer: ArrowWriter<Vec<u8>>,
}

impl ParquetFile {
    /// Its columns follow a row's OpenAPI schema, so a new field needs no change here.
    pub(crate) fn new() -> Result<Self, ExportError> {
        let schema = Arc::new(columns_of::<ExportRow>());
        let reader = ReaderBuilder::new(schema.clone()).with_decoder_factory(Arc::new(JsonColumn));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_schema_root("row".to_owned())
            .with_skip_arrow_metadata(true);
        Ok(Self {
            decoder: reader.with_batch_size(BATCH_ROWS).build_decoder()?,
            writer: ArrowWriter::try_new_with_options(Vec::new(), schema, options)?,
        })
    }

    pub(crate) fn add(&mut self, row: &str) -> Result<(), ExportError> {
        if self.decoder.len() == BATCH_ROWS {
            self.write_batch()?;
        }
        self.decoder.decode(row.as_bytes())?;
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Vec<u8>, ExportError> {
        self.write_batch()?;
        Ok(self.writer.into_inner()?)
    }

    fn write_batch(&mut self) -> Result<(), ExportError> {
        Ok(self.decoder.flush()?.map_or(Ok(()), |batch| self.writer.write(&batch))?)
    }
}
