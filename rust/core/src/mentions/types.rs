//! The types that describe lexicon entries and mentions.

use super::classes::{self, Flags};
use super::paradigm::SuffixAnalysis;
use super::word::Word;

/// The gender of a lexicon entry.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Gender {
    /// The first word of a pair.
    #[default]
    Male,
    /// The second word of a pair.
    Female,
}

/// The morphological type of a pair's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PairKind {
    /// Words or phrases.
    Word,
    /// Plurals, in a language whose pair list includes them.
    Plural,
    /// First names, which take suffixes only after an apostrophe.
    Name,
}

/// The category in which a mention is counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MentionKind {
    /// A member of the set `@pronoun`.
    Pronoun,
    /// Any other word.
    Noun,
    /// A first name, or a title with a name.
    Name,
}

/// Two words or phrases, normalized by [`crate::text::casing::Casing::lower`].
///
/// A word with no replacement is paired with itself, and `to` is the opposite of its gender.
#[derive(Debug, Clone)]
pub struct Pair {
    /// The male word.
    pub male: String,
    /// The female word.
    pub female: String,
    /// The only target gender, if the pair flips in one direction.
    pub target_gender: Option<Gender>,
    /// The morphological type of both words.
    pub kind: PairKind,
    /// Whether the pair is from the language's files, so that rules may select another replacement.
    pub is_built_in: bool,
    /// Whether to add the regular plurals.
    pub needs_plural: bool,
}

/// An occurrence of a lexicon entry in a text, with the possible analyses of its suffixes.
pub struct LexiconMatch {
    pub end: usize,
    /// The index in `Lexicon::entries`.
    pub entry: usize,
    pub analyses: Vec<SuffixAnalysis>,
    /// The classes of the complete inflected form.
    pub flags: Flags,
    /// The number of suffix bytes before the apostrophe, if there is one.
    pub apostrophe: Option<usize>,
}

impl LexiconMatch {
    /// Marks the word as spelled with substitutes for special letters.
    pub fn into_folded(mut self) -> Self {
        self.flags |= classes::FOLDED;
        self
    }
}

/// A lexicon match in a text, with the two decisions of the context rules.
#[derive(Debug, Clone, Copy, Default)]
pub struct Mention {
    pub first_word: Word,
    pub end: usize,
    pub gender: Gender,
    /// Whether the word refers to a gendered person here. True for *King* in *King George*.
    pub is_person: bool,
    /// Whether the word may be replaced here. False for *King* in *King George*.
    pub is_flippable: bool,
    /// The index of the folding table by which the word is spelled, if any.
    pub folding_table: Option<u8>,
    /// The index in `Lexicon::swaps`.
    pub swap: usize,
    /// The paradigm slot of the suffixes.
    pub slot: usize,
    /// The slot that precedes the apostrophe.
    pub apostrophe: Option<usize>,
    /// The offset that seeds the flip decision. Linked mentions have the same value.
    pub decision_offset: usize,
}

/// The analysis of a token that starts with a lexicon word. Offsets are relative to the token.
#[repr(C, align(64))]
pub struct CachedAnalysis<Payload> {
    /// The mention before any rule is applied or, if `is_context_independent`, after the rules.
    pub mention: Mention,
    /// Whether an isolated occurrence is flippable in every context.
    pub is_context_independent: bool,
    pub payload: Payload,
    /// The indices of the patterns that can accept an isolated occurrence, and of their swaps.
    pub patterns: Box<[(usize, usize)]>,
    pub matched: LexiconMatch,
}

impl Mention {
    /// Returns the mention with `offset` added to each of its offsets.
    #[inline(always)]
    pub(super) fn add_offset(mut self, offset: usize) -> Self {
        self.first_word.start += offset;
        self.first_word.end += offset;
        self.end += offset;
        self.decision_offset += offset;
        self
    }
}
