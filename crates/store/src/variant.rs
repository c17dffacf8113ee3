//! The variants of enums in columns, under the names that serde gives them.

use mekiki_domain::access::Access;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgTypeInfo, PgValueRef};
use sqlx::{Decode, Encode, Postgres, Type};

/// For a column of an enum type, or of text. `sqlx.toml` says which column has which.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variant<T>(pub T);

pub(crate) fn variant_name(variant: impl Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(name)) => name,
        _ => unreachable!("a unit variant serialises as a string"),
    }
}

impl<T> Type<Postgres> for Variant<T> {
    /// Type 0 lets Postgres infer the type, as it did when the query was checked.
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(Oid(0))
    }

    fn compatible(_: &PgTypeInfo) -> bool {
        true
    }
}

impl<T: Serialize> Encode<'_, Postgres> for Variant<T> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Encode::<Postgres>::encode(variant_name(&self.0), buffer)
    }
}

impl<T: DeserializeOwned> Decode<'_, Postgres> for Variant<T> {
    fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        Ok(Self(T::deserialize(StrDeserializer::<Error>::new(value.as_str()?))?))
    }
}

/// `query_as!` fills a field through this.
impl From<Variant<Self>> for Access {
    fn from(column: Variant<Self>) -> Self {
        column.0
    }
}
