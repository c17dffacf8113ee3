//! Filling a JSON column. Arrow's reader would take only strings for it.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_json::reader::{ArrayDecoder, DecoderContext, DecoderFactory, Tape, TapeElement};
use arrow_schema::extension::Json;
use arrow_schema::{ArrowError, FieldRef};
use serde_json::{Map, Value};

#[derive(Debug)]
pub(crate) struct JsonColumn;

impl DecoderFactory for JsonColumn {
    fn make_default_decoder(
        &self,
        _: &DecoderContext,
        field: &FieldRef,
        _: bool,
    ) -> Result<Option<Box<dyn ArrayDecoder>>, ArrowError> {
        Ok(field.has_valid_extension_type::<Json>().then(|| Box::new(Self) as _))
    }
}

impl ArrayDecoder for JsonColumn {
    fn decode(&mut self, tape: &Tape<'_>, rows: &[u32]) -> Result<ArrayRef, ArrowError> {
        let text = |value: Value| (!value.is_null()).then(|| value.to_string());
        Ok(Arc::new(
            rows.iter().map(|&row| value_at(tape, row).map(text)).collect::<Result<StringArray, _>>()?,
        ))
    }
}

fn value_at(tape: &Tape<'_>, at: u32) -> Result<Value, ArrowError> {
    let mut child = at + 1;
    Ok(match tape.get(at) {
        TapeElement::StartObject(end) => {
            let mut fields = Map::new();
            while child < end {
                let TapeElement::String(name) = tape.get(child) else {
                    return Err(tape.error(child, "a name"));
                };
                fields.insert(tape.get_string(name).to_owned(), value_at(tape, child + 1)?);
                child = tape.next(child + 1, "a value")?;
            }
            fields.into()
        }
        TapeElement::StartList(end) => {
            let mut items = Vec::new();
            while child < end {
                items.push(value_at(tape, child)?);
                child = tape.next(child, "a value")?;
            }
            items.into()
        }
        TapeElement::String(text) => tape.get_string(text).into(),
        TapeElement::Number(digits) => {
            tape.get_string(digits).parse().map_err(|_| tape.error(at, "a number"))?
        }
        TapeElement::True => true.into(),
        TapeElement::False => false.into(),
        TapeElement::Null => Value::Null,
        _ => return Err(tape.error(at, "a value")),
    })
}
