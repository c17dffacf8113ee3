//! HTTP, keys and OpenAPI.
