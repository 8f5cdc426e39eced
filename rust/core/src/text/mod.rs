//! Characters, words and sentences. Text is UTF-8 bytes, and may contain invalid sequences.

mod abbreviations;
pub mod casing;
pub mod chars;
pub mod chunk;
pub mod folding;
pub mod language;
pub mod link;
pub mod markup;
pub mod phonology;
mod punctuation;
pub mod records;
pub mod scan;
pub mod sentences;
pub mod spans;
pub mod word_count;
pub mod words;
pub mod wrapping;
