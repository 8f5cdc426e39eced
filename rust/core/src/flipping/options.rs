//! The options of a flipper.

use crate::mentions::Gender;

/// The unit of text that shares one flip decision.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// A record. [`crate::text::records`] defines those of plain text.
    #[default]
    Record,
    /// One word, with any words that must agree with it.
    Word,
    /// A line.
    Line,
    /// A record or, in plain text, the text between blank lines.
    Document,
}

/// The parameters of the flip decisions.
#[derive(Debug, Clone, Copy, Default)]
pub struct FlipOptions {
    /// The probability of each flip.
    pub probability: f64,
    /// The seed of the random decisions.
    pub seed: u64,
    /// The unit that shares one decision.
    pub scope: Scope,
    /// If set, only words of the other gender are flipped.
    pub target_gender: Option<Gender>,
    /// Whether to replace only exact matches, without the language's grammar.
    pub ignores_grammar: bool,
}
