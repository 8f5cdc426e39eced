//! Parsers and encoders of record formats.

pub mod csv;
pub mod fields;
pub mod json;
pub mod json_fields;
#[cfg(test)]
mod json_fields_tests;
pub mod json_sequence;
pub mod json_string;
pub(crate) mod lines;
pub mod metadata;
pub mod wiki;
