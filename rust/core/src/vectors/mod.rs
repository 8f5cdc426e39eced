//! Parses and formats the rows of vector files, and computes word vectors from n-grams.

pub mod rows;
pub mod subwords;
