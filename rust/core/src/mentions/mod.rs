//! Detection of gendered mentions, shared by flipping and counting.
//!
//! A [`MentionScanner`] compiles a list of pairs and a language's rules into a `lexicon`. In a
//! text, `filter` finds the candidate offsets, `matching` splits each candidate into a stem and
//! suffixes, and `recognition` applies the `rules` to its `context`; a rule may consult the
//! `context_model`. `token_cache` stores the results that depend only on a token's spelling.
//! `code` excludes the matches in source code, paths and links.
//! `people` merges the matches of one name into one mention.

mod classes;
mod code;
mod code_lines;
mod code_spans;
pub(crate) mod context;
mod context_model;
mod filter;
mod folded;
pub(crate) mod grammar;
pub(crate) mod lexicon;
mod links;
pub(crate) mod matching;
mod paradigm;
mod people;
mod prefix_filter;
mod recognition;
mod rules;
mod scanner;
pub(crate) mod token_cache;
pub(crate) mod types;
pub(crate) mod word;
mod word_map;

pub(crate) use code_spans::find_code_spans;
pub use people::{PersonMention, PersonScanner};
pub use scanner::MentionScanner;
pub use types::{Gender, MentionKind, Pair, PairKind};
