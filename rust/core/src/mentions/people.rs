//! Mentions of people, for counting. A name is one mention, with its titles and its surname.

use std::collections::BTreeMap;
use std::ops::Range;

use super::classes::{self, Flags};
use super::context::Context;
use super::grammar::Grammar;
use super::scanner::MentionScanner;
use super::types::{Gender, Mention, MentionKind, Pair, PairKind};
use super::word::Case;
use crate::{Language, Result};

/// The maximum number of capitalized words that extend a name.
const MAX_NAME_WORDS: usize = 4;

/// One reference to a gendered person.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PersonMention {
    /// The byte range in the text.
    pub span: Range<usize>,
    /// The gender of the first gendered word in the span.
    pub gender: Gender,
    /// The category.
    pub kind: MentionKind,
    /// Whether flipping, with names disabled, may replace the first gendered word.
    pub is_flippable: bool,
}

/// Finds mentions of people. The word sets come from `mentions.toml`, and may be empty.
pub struct PersonScanner {
    scanner: MentionScanner,
    pronouns: Flags,
    name_prefixes: Flags,
    name_suffixes: Flags,
    /// Lower-case words inside a name, such as *van*.
    name_particles: Flags,
    /// Words after which a period does not end a name. Initials are included implicitly.
    name_abbreviations: Flags,
    /// Capitalized words that are never part of a name.
    name_terminators: Flags,
    /// Capitalized words that make a name refer to something other than a person, such as *Hospital*.
    non_person_words: Flags,
}

impl PersonScanner {
    /// Compiles `pairs` with the language's `flip.toml` and `mentions.toml`.
    pub fn new(
        language: &Language,
        pairs: &[Pair],
        word_sets: BTreeMap<String, String>,
    ) -> Result<Self> {
        let grammar = Grammar::load(language)?.with_person_rules(language)?;
        let scanner = MentionScanner::new(language, grammar, pairs, word_sets)?;
        let get_set = |name| scanner.lexicon.classes.get(name).unwrap_or_default();
        Ok(Self {
            pronouns: get_set("@pronoun"),
            name_prefixes: get_set("@name_prefix"),
            name_suffixes: get_set("@name_suffix"),
            name_particles: get_set("@name_particle"),
            name_abbreviations: get_set("@name_abbreviation"),
            name_terminators: get_set("@name_terminator"),
            non_person_words: get_set("@non_person"),
            scanner,
        })
    }

    /// Replaces the contents of `mentions` with the mentions in `text`, ordered and disjoint.
    pub fn find_mentions(&self, text: &[u8], mentions: &mut Vec<PersonMention>) {
        let lexicon = &self.scanner.lexicon;
        let mut non_person_end = 0;
        mentions.clear();
        self.scanner
            .scan_range(text, 0..text.len(), |matched, _, key_buffer| {
                if !matched.is_person || matched.first_word.start < non_person_end {
                    return;
                }
                let entry = &lexicon.entries[lexicon.swaps[matched.swap].entry];
                let mut mention = PersonMention {
                    span: matched.first_word.start..matched.end,
                    gender: matched.gender,
                    kind: match entry.kind {
                        PairKind::Name => MentionKind::Name,
                        _ if entry.flags.intersects(self.pronouns) => MentionKind::Pronoun,
                        _ => MentionKind::Noun,
                    },
                    // A word linked to a name flips only with the name, and names are not flipped here.
                    is_flippable: matched.is_flippable
                        && matched.decision_offset == matched.first_word.start,
                };
                let is_name = entry.kind == PairKind::Name;
                let is_title = entry.flags.intersects(self.name_prefixes) && matched.slot == 0;
                if matched.first_word.case != Case::Lower && (is_name || is_title) {
                    let name_flags;
                    (mention.span.end, name_flags) =
                        self.find_name_end(text, matched, entry.flags, key_buffer);
                    if name_flags.intersects(self.non_person_words) {
                        non_person_end = mention.span.end;
                        return;
                    }
                }
                if entry.flags.intersects(self.name_suffixes) {
                    mention.span.start = self.find_name_start(text, matched, key_buffer);
                }
                if mention.span != (matched.first_word.start..matched.end) {
                    mention.kind = MentionKind::Name;
                }
                // `decision_offset` is the offset of the word that this one follows, as in "Ayşe teyze".
                let linked_start = mention.span.start.min(matched.decision_offset);
                match mentions.last_mut() {
                    Some(previous_mention) if linked_start < previous_mention.span.end => {
                        previous_mention.span.end = previous_mention.span.end.max(mention.span.end);
                        previous_mention.kind = MentionKind::Name;
                    }
                    _ => mentions.push(mention),
                }
            });
    }

    fn create_context<'a>(
        &'a self,
        text: &'a [u8],
        span: Range<usize>,
        key_buffer: &'a mut Vec<u8>,
    ) -> Context<'a> {
        let lexicon = &self.scanner.lexicon;
        Context::new(text, span, &lexicon.classes, &lexicon.casing, key_buffer)
    }

    /// Whether a token with `flags` can be a word of a name.
    fn is_name_word(&self, flags: Flags) -> bool {
        flags.intersects(classes::CAPITALIZED) && !flags.intersects(self.name_terminators)
    }

    /// Returns the end of the name that starts with `matched`, whose entry has `entry_flags`,
    /// and the classes of its other words.
    fn find_name_end(
        &self,
        text: &[u8],
        matched: &Mention,
        entry_flags: Flags,
        key_buffer: &mut Vec<u8>,
    ) -> (usize, Flags) {
        let (mut end, mut name_flags) = (matched.end, Flags::NONE);
        // A suffix or a clitic after an apostrophe ends the name.
        if matched.slot != 0
            || super::context::read_clitic(text, end, &self.scanner.lexicon.casing).is_some()
        {
            return (end, name_flags);
        }
        let mut is_abbreviation = entry_flags.intersects(self.name_abbreviations);
        for _ in 0..MAX_NAME_WORDS {
            let mut context = self.create_context(text, end..end, key_buffer);
            let (mut flags, mut span) = context.read_next_token();
            let is_joined = flags.intersects(classes::ADJACENT)
                && (text[span.clone()] == *b"-" || is_abbreviation && text[span.clone()] == *b".");
            if is_joined {
                (flags, span) = context.read_next_token();
            }
            for _ in 0..2 {
                if flags.intersects(self.name_particles) && !flags.intersects(classes::CAPITALIZED)
                {
                    (flags, span) = context.read_next_token();
                }
            }
            if !self.is_name_word(flags) {
                break;
            }
            end = span.end;
            name_flags |= flags;
            if flags.intersects(classes::INFLECTED) {
                break;
            }
            let is_initial = bstr::ByteSlice::chars(&text[span]).nth(1).is_none();
            is_abbreviation = is_initial || flags.intersects(self.name_abbreviations);
        }
        (end, name_flags)
    }

    /// Returns the start of the name that the title `matched` follows, as in "Deniz Hanım".
    fn find_name_start(&self, text: &[u8], matched: &Mention, key_buffer: &mut Vec<u8>) -> usize {
        let mut context =
            self.create_context(text, matched.first_word.start..matched.end, key_buffer);
        let flags = context.get_flags(-1);
        let follows_name = matched.first_word.case != Case::Lower
            && self.is_name_word(flags)
            && !flags.intersects(classes::INFLECTED);
        if follows_name {
            context.get_start(-1)
        } else {
            matched.first_word.start
        }
    }
}
