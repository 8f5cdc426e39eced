//! Recognition of a mention at one offset: lexicon lookup, followed by the context rules.

use super::classes::{self, Flags};
use super::context::Context;
use super::lexicon::Lexicon;
use super::matching::find_separator;
use super::rules::Action;
use super::types::{CachedAnalysis, Gender, LexiconMatch, Mention};
use super::word::Word;
use crate::text::{chars, markup, wrapping};

/// The maximum recursion depth of `follow` rules, as in a title, a first name and a middle name.
const MAX_FOLLOW_DEPTH: usize = 3;

/// Whether `mention` is between whitespace and punctuation that exclude a hyphen and markup.
#[inline(always)]
fn is_isolated(text: &[u8], mention: &Mention) -> bool {
    /// The bytes that may precede the space before a word, and those that may follow a word.
    const DELIMITERS: [[bool; 2]; 256] = {
        let mut table = [[false; 2]; 256];
        let mut byte = u8::MAX;
        while byte > 0 {
            table[byte as usize] = [
                byte > b' ' && !matches!(byte, b'#' | b'-' | b'/' | b'>'),
                matches!(
                    byte,
                    b' ' | b',' | b'.' | b';' | b':' | b'!' | b'?' | b')' | b'"'
                ),
            ];
            byte -= 1;
        }
        table
    };
    let is_delimited_before = match text[..mention.first_word.start] {
        [.., previous_byte, b' '] => DELIMITERS[usize::from(previous_byte)][0],
        [.., b'.', b'\n'] | [] => true,
        _ => false,
    };
    let is_delimiter = |&next_byte: &u8| DELIMITERS[usize::from(next_byte)][1];
    is_delimited_before
        && (text.get(mention.end).is_none_or(is_delimiter)
            || text[mention.end..].starts_with(b"'s "))
}

/// Returns the classes that `mention` has from its adjacent bytes, or `None` if markup joins it
/// to other letters, as in `<b>T</b>he`.
#[inline(never)]
fn get_boundary_flags(text: &[u8], mention: &Mention) -> Option<Flags> {
    let (start, end) = (mention.first_word.start, mention.end);
    let (outer_start, outer_end) = (
        markup::skip_inside_word_back(text, start),
        markup::skip_inside_word(text, end),
    );
    let is_letter =
        |character: Option<(char, usize)>| character.is_some_and(|(c, _)| c.is_alphabetic());
    if outer_start < start && is_letter(chars::decode_last(&text[..outer_start]))
        || outer_end > end && is_letter(chars::decode_first(&text[outer_end..]))
    {
        return None;
    }
    let mut flags = Flags::NONE;
    if wrapping::skip_hyphenation_back(text, start).is_some() {
        flags |= classes::SPLIT | classes::ATTACHED;
    } else if start > 0 && !chars::is_space_byte(text[start - 1]) {
        flags |= classes::ATTACHED;
    }
    if wrapping::skip_hyphenation(text, end).is_some() {
        flags |= classes::SPLIT;
    }
    Some(flags)
}

impl Lexicon {
    /// Returns whether a flippable lexicon word is at `start`, and if so writes it to `mention`.
    /// Always sets `mention.end` to where the scan resumes. The out parameter avoids a slow copy.
    #[inline(always)]
    pub fn recognize_mention<Payload>(
        &self,
        text: &[u8],
        start: usize,
        cached_analysis: Option<&CachedAnalysis<Payload>>,
        mention: &mut Mention,
        key_buffer: &mut Vec<u8>,
    ) -> bool {
        let Some(cached_analysis) = cached_analysis else {
            return self.recognize_uncached(text, start, mention, key_buffer, MAX_FOLLOW_DEPTH);
        };
        *mention = cached_analysis.mention.add_offset(start);
        let entry = &self.entries[cached_analysis.matched.entry];
        let mut patterns = &cached_analysis.patterns[..];
        if !is_isolated(text, mention) {
            patterns = &entry.patterns;
            // The cached analysis covers only the token.
            if wrapping::skip_hyphenation(text, mention.end).is_some()
                || self.paradigm.has_suffixes()
                    && matches!(find_separator(text, mention.end), Some(('\'', _)))
            {
                return self.recognize_uncached(text, start, mention, key_buffer, MAX_FOLLOW_DEPTH);
            }
        } else if cached_analysis.is_context_independent {
            return true;
        }
        mention.swap = entry.swap;
        let matched = &cached_analysis.matched;
        self.apply_context_rules(
            text,
            mention,
            matched,
            patterns,
            key_buffer,
            MAX_FOLLOW_DEPTH,
        )
    }

    #[inline(never)]
    fn recognize_uncached(
        &self,
        text: &[u8],
        start: usize,
        mention: &mut Mention,
        key_buffer: &mut Vec<u8>,
        remaining_depth: usize,
    ) -> bool {
        let first_word = Word::read(text, start, &self.casing);
        (mention.end, mention.is_person) = (first_word.end, false);
        let joined_word = first_word.join_continuation(text, &self.casing);
        let mut words = joined_word.into_iter().chain([first_word]);
        let longest_match =
            words.find_map(|word| Some((word, self.find_match(text, word, key_buffer)?)));
        longest_match.is_some_and(|(first_word, matched)| {
            *mention = self.create_mention(text, first_word, &matched);
            let patterns = &self.entries[matched.entry].patterns;
            self.apply_context_rules(
                text,
                mention,
                &matched,
                patterns,
                key_buffer,
                remaining_depth,
            )
        })
    }

    /// Returns the mention for `matched` at `first_word`, before any rule is applied.
    pub fn create_mention(&self, text: &[u8], first_word: Word, matched: &LexiconMatch) -> Mention {
        let entry = &self.entries[matched.entry];
        let spelling = &text[first_word.start..matched.end];
        let detect_table = || (self.folding).detect_table(&String::from_utf8_lossy(spelling));
        let folding_table = matched
            .flags
            .intersects(classes::FOLDED)
            .then(detect_table)
            .flatten();
        Mention {
            folding_table: folding_table.and_then(|index| index.try_into().ok()),
            first_word,
            end: matched.end,
            gender: entry.gender,
            is_person: true,
            is_flippable: entry.has_replacement,
            swap: entry.swap,
            slot: 0,
            apostrophe: None,
            decision_offset: first_word.start,
        }
    }

    /// Returns the classes of `matched` at `first_word`, excluding those of its suffixes.
    #[inline(always)]
    fn get_match_flags(&self, first_word: Word, matched: &LexiconMatch) -> Flags {
        self.entries[matched.entry].flags | matched.flags | classes::get_case_flags(first_word.case)
    }

    /// Returns the patterns that can accept an isolated occurrence of `matched`, and whether their
    /// result is independent of the context.
    pub fn select_patterns(
        &self,
        first_word: Word,
        matched: &LexiconMatch,
    ) -> (Box<[(usize, usize)]>, bool) {
        let accepts_match = |index: usize, flags: Flags| {
            let mut analyses = matched.analyses.iter();
            analyses.any(|analysis| self.patterns[index].accepts_word(flags | analysis.tags))
        };
        let flags = self.get_match_flags(first_word, matched);
        let mut patterns = self.entries[matched.entry].patterns.clone();
        patterns.retain(|&(index, _)| accepts_match(index, flags));
        let is_final = |&(index, _): &(usize, usize)| {
            let (pattern, mut analyses) = (&self.patterns[index], matched.analyses.iter());
            pattern.is_context_free()
                && !matches!(pattern.action, Action::PreferTag(_) | Action::SetPerson(_))
                && analyses.all(|analysis| pattern.accepts_word(flags | analysis.tags))
        };
        let is_context_independent = patterns.first().is_none_or(is_final)
            && !self.entries[matched.entry].requires_counterpart;
        (patterns.into(), is_context_independent)
    }

    /// Applies `patterns`, each with its swap. Sets `mention.is_person`, and returns whether the
    /// word may flip. Without a `count` or `ignore` rule, only `keep` makes `is_person` false.
    #[inline(always)]
    pub fn apply_context_rules(
        &self,
        text: &[u8],
        mention: &mut Mention,
        matched: &LexiconMatch,
        patterns: &[(usize, usize)],
        key_buffer: &mut Vec<u8>,
        remaining_depth: usize,
    ) -> bool {
        let entry = &self.entries[matched.entry];
        let find_analysis = |tags: Flags| {
            let tags = tags | entry.required_tags;
            (matched.analyses.iter()).find(|analysis| analysis.tags.contains_all(tags))
        };
        let Some(mut analysis) = find_analysis(Flags::NONE) else {
            mention.is_person = false;
            return false;
        };
        let mut flags = self.get_match_flags(mention.first_word, matched);
        if !is_isolated(text, mention) {
            let Some(boundary_flags) = get_boundary_flags(text, mention) else {
                mention.is_person = false;
                return false;
            };
            flags |= boundary_flags;
        }
        let (mut is_analysis_fixed, mut is_person_decided) = (false, false);
        let span = mention.first_word.start..mention.end;
        let mut context = Context::new(text, span, &self.classes, &self.casing, key_buffer);
        if entry.requires_counterpart {
            mention.is_person = false;
            let accepts_match = |&(index, _): &(usize, usize)| {
                let pattern = &self.patterns[index];
                pattern.action == Action::Flip
                    && pattern.accepts_word(flags)
                    && pattern.accepts_context(&mut context)
            };
            return patterns.iter().any(accepts_match)
                || self.is_joined_to_word(&mut context, &self.swaps[entry.swap].target.text);
        }
        for &(index, swap) in patterns {
            let pattern = &self.patterns[index];
            if !pattern.accepts_word(flags | analysis.tags)
                || !pattern.accepts_context(&mut context)
            {
                continue;
            }
            match pattern.action {
                Action::Keep => {
                    mention.is_person &= is_person_decided;
                    mention.slot = analysis.slot;
                    return false;
                }
                Action::SetPerson(is_person) => {
                    if !std::mem::replace(&mut is_person_decided, true) {
                        mention.is_person = is_person;
                    }
                    continue;
                }
                Action::Flip => {}
                Action::Predict if self.grammar.context_model.accepts_context(&mut context) => {}
                Action::Predict => continue,
                Action::FlipLinked(offset) => {
                    let linked_mention = self.recognize_linked_word(
                        text,
                        context.get_start(offset),
                        key_buffer,
                        remaining_depth,
                    );
                    mention.decision_offset = linked_mention
                        .map_or(mention.decision_offset, |linked_mention| linked_mention.0);
                }
                Action::Follow(offset) => {
                    match self.recognize_linked_word(
                        text,
                        context.get_start(offset),
                        key_buffer,
                        remaining_depth,
                    ) {
                        Some((decision_offset, gender)) if gender == entry.gender => {
                            mention.decision_offset = decision_offset
                        }
                        _ => return false,
                    }
                }
                Action::PreferTag(tags) => {
                    if let Some(preferred_analysis) =
                        find_analysis(tags).filter(|_| !is_analysis_fixed)
                    {
                        (analysis, is_analysis_fixed) = (preferred_analysis, true);
                    }
                    continue;
                }
            }
            mention.swap = swap;
            break;
        }
        mention.slot = analysis.slot;
        matched.apostrophe.is_none_or(|length| {
            mention.apostrophe =
                self.paradigm
                    .find_prefix_slot(entry.stem.sound, analysis.slot, length);
            mention.apostrophe.is_some()
        })
    }

    /// Whether a conjunction joins the match to `word`. The second of them may have a determiner.
    #[inline(never)]
    fn is_joined_to_word(&self, context: &mut Context, word: &str) -> bool {
        let determiners = self.classes.get("@determiner").unwrap_or_default();
        [1, -1].into_iter().any(|direction| {
            let determiner_offset = if direction > 0 { 2 } else { -1 };
            let has_determiner = context.get_flags(determiner_offset).intersects(determiners);
            let word_offset = direction * (2 + i8::from(has_determiner));
            let key = context
                .read_key(if direction > 0 { 1 } else { word_offset + 1 })
                .1;
            (self.grammar.conjunctions.iter()).any(|conjunction| conjunction.as_bytes() == key)
                && context.read_key(word_offset).1 == word.as_bytes()
        })
    }

    /// Returns the decision offset and the gender of the word at `start`, if it is flippable.
    #[inline(never)]
    fn recognize_linked_word(
        &self,
        text: &[u8],
        start: usize,
        key_buffer: &mut Vec<u8>,
        remaining_depth: usize,
    ) -> Option<(usize, Gender)> {
        let mut linked_mention = Mention::default();
        (self.recognize_uncached(
            text,
            start,
            &mut linked_mention,
            key_buffer,
            remaining_depth.checked_sub(1)?,
        ) && !self.swaps[linked_mention.swap].is_excluded)
            .then_some((linked_mention.decision_offset, linked_mention.gender))
    }
}
