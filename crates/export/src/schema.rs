//! A row's columns, read from its OpenAPI schema.

use std::collections::HashMap;

use arrow_schema::extension::Json;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use serde_json::{Value, json};
use utoipa::ToSchema;

type Components = HashMap<String, Value>;

pub(crate) fn columns_of<Row: ToSchema>() -> Schema {
    let mut named = Vec::new();
    Row::schemas(&mut named);
    let components = named.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    match column("row", &json!(Row::schema()), &components).data_type() {
        DataType::Struct(fields) => Schema::new(fields.clone()),
        other => unreachable!("a row is an object, not {other}"),
    }
}

/// Anything may be null, since a deletion's row has few of the fields.
fn column(name: &str, schema: &Value, components: &Components) -> Field {
    let column = |name, schema| column(name, schema, components);
    if let Some(named) = schema["$ref"].as_str().and_then(|path| components.get(path.rsplit('/').next()?)) {
        return column(name, named);
    }
    if let Some(parts) = schema["allOf"].as_array().or(schema["oneOf"].as_array()) {
        let parts = parts.iter().filter(|part| part["type"] != "null").map(|part| column(name, part));
        return parts.reduce(join).unwrap_or_else(|| json_column(name));
    }
    if let Some(fields) = schema["properties"].as_object().filter(|fields| !fields.is_empty()) {
        return Field::new_struct(
            name,
            Vec::from_iter(fields.iter().map(|(name, field)| column(name, field))),
            true,
        );
    }
    let nullable = schema["type"].as_array().and_then(|types| types.iter().find(|it| *it != "null"));
    let data_type = match (nullable.unwrap_or(&schema["type"]).as_str(), schema["format"].as_str()) {
        (Some("array"), _) => DataType::List(column("element", &schema["items"]).into()),
        (Some("boolean"), _) => DataType::Boolean,
        (Some("integer"), _) => DataType::Int64,
        (Some("number"), Some("float")) => DataType::Float32,
        (Some("number"), _) => DataType::Float64,
        (Some("string"), Some("date-time")) => {
            DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()))
        }
        (Some("string"), Some("date-time-local")) => DataType::Timestamp(TimeUnit::Microsecond, None),
        (Some("string"), _) => DataType::Utf8,
        _ => return json_column(name),
    };
    Field::new(name, data_type, true)
}

fn join(first: Field, second: Field) -> Field {
    let (DataType::Struct(fields), DataType::Struct(more)) = (first.data_type(), second.data_type()) else {
        return json_column(first.name());
    };
    let more = more.iter().filter(|field| fields.find(field.name()).is_none());
    Field::new_struct(first.name(), Vec::from_iter(fields.iter().chain(more).cloned()), true)
}

/// For what has no fixed type, such as the results of an operator's steps.
fn json_column(name: &str) -> Field {
    Field::new(name, DataType::Utf8, true).with_extension_type(Json::default())
}
