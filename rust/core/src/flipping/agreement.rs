//! Correction of the articles, possessives and particles that agree with a replaced word.

use std::hint::select_unpredictable;
use std::ops::Range;

use bstr::ByteSlice;

use super::editor::Editor;
use crate::mentions::context::{self, CONTEXT_LENGTH};
use crate::mentions::lexicon::{Lexicon, get_prefix_bit};
use crate::mentions::types::{Mention, PairKind};
use crate::mentions::word::{self, Case, Word};
use crate::text::{chars, markup, wrapping};

/// The number of bytes on each side of an apostrophe that are searched for a quotation mark.
const QUOTE_LOOKAROUND: usize = 128;

impl Lexicon {
    /// Whether `text` may start with a possessive or a particle that agrees with the previous word.
    #[inline(always)]
    pub fn may_need_agreement(&self, text: &[u8]) -> bool {
        let [first, second, ..] = word::pack_bytes(text).to_le_bytes();
        let is_space_delimited = (first == b' ') & second.is_ascii_alphabetic();
        let prefix_bits =
            select_unpredictable(is_space_delimited, get_prefix_bit(second), u32::MAX);
        matches!(first, b'\'' | b'`' | 0x80..) | (self.particle_prefix_bits & prefix_bits != 0)
    }

    #[inline(never)]
    pub fn correct_following_words(
        &self,
        mention: &Mention,
        editor: &mut Editor,
        key_buffer: &mut Vec<u8>,
    ) {
        if let Some(letter) = self.grammar.possessive {
            self.correct_possessive(mention, letter, editor);
        }
        if !self.grammar.particles.is_empty() {
            self.correct_particles(mention, editor, key_buffer);
        }
    }

    /// Corrects the article before `noun`: *a wizard* becomes *an enchantress*.
    pub fn correct_article(
        &self,
        noun: Word,
        old_article: &str,
        new_article: &str,
        editor: &mut Editor,
        key_buffer: &mut Vec<u8>,
    ) {
        let (text, lower_bound) = (editor.text, noun.start.saturating_sub(CONTEXT_LENGTH));
        let preceding_text = &text[lower_bound..noun.start];
        let skip_gap = |end: usize| {
            markup::skip_gap_back(text, lower_bound + end, lower_bound).saturating_sub(lower_bound)
        };
        let end = skip_gap(chars::skip_back_while(
            preceding_text,
            skip_gap(preceding_text.len()),
            |c| "\"“‘".contains(c),
        ));
        if !word::has_word_before(preceding_text, end) {
            return;
        }
        let start = context::find_word_start(text, lower_bound, lower_bound + end);
        let article = Word::read(text, start, &self.casing);
        key_buffer.clear();
        article.push_key(text, &self.casing, key_buffer);
        if key_buffer == old_article.as_bytes() && article.end == lower_bound + end {
            let case = match (article.case, noun.case) {
                (Case::Upper, Case::Lower | Case::Title) => Case::Title,
                (case, _) => case,
            };
            let replacement = word::apply_case(new_article, case, &self.casing);
            editor.replace_span(start..article.end, replacement.as_bytes());
        }
    }

    /// Corrects the possessive after `mention`: *ladies'* becomes *gentlemen's*, and vice versa.
    fn correct_possessive(&self, mention: &Mention, letter: char, editor: &mut Editor) {
        let text = editor.text;
        let Some((_, length)) =
            chars::decode_first(&text[mention.end..]).filter(|&(c, _)| chars::is_apostrophe(c))
        else {
            return;
        };
        let swap = &self.swaps[mention.swap];
        let entry = &self.entries[swap.entry];
        let old_ends_with_letter = entry.stem.text.ends_with(letter);
        let new_ends_with_letter = swap.target.text.ends_with(letter);
        let case = match mention.first_word.case {
            Case::Upper => Case::Upper,
            _ => Case::Lower,
        };
        let letter = word::apply_case(letter.encode_utf8(&mut [0; 4]), case, &self.casing);
        let apostrophe = mention.end..mention.end + length;
        match context::read_clitic(text, mention.end, &self.casing) {
            Some(clitic)
                if new_ends_with_letter
                    && entry.kind == PairKind::Plural
                    && text[clitic.start..clitic.end].eq_ignore_ascii_case(letter.as_bytes()) =>
            {
                editor.replace_span(clitic.start..clitic.end, b"");
            }
            None if old_ends_with_letter
                && !new_ends_with_letter
                && !closes_quote(text, apostrophe.clone()) =>
            {
                let replacement = [&text[apostrophe.clone()], letter.as_bytes()].concat();
                editor.replace_span(apostrophe, &replacement);
            }
            _ => {}
        }
    }

    /// Corrects the vowel harmony of the particles after `mention`: *dayım da* becomes *teyzem de*.
    fn correct_particles(&self, mention: &Mention, editor: &mut Editor, key_buffer: &mut Vec<u8>) {
        let full_text = editor.text;
        let context_end = full_text.len().min(mention.end + CONTEXT_LENGTH);
        let text = &full_text[..context_end];
        let skip_gap = |index| markup::skip_gap(full_text, index, context_end).min(context_end);
        let (mut end, mut sound) = (mention.end, None);
        loop {
            let next_start = skip_gap(chars::skip_while(text, skip_gap(end), |c| {
                "\"”’'".contains(c)
            }));
            if !word::has_word_at(text, next_start) {
                return;
            }
            let word = Word::read(text, next_start, &self.casing);
            key_buffer.clear();
            word.push_key(text, &self.casing, key_buffer);
            let is_complete = |_: &_| wrapping::skip_hyphenation(full_text, word.end).is_none();
            let Some(template) = self.particles.get(key_buffer).filter(is_complete) else {
                return;
            };
            let stem_sound = self.swaps[mention.swap].target.sound;
            let previous_sound =
                sound.unwrap_or_else(|| self.paradigm.get_final_sound(stem_sound, mention.slot));
            let mut replacement = String::new();
            sound = Some(self.paradigm.phonology.push_suffix(
                previous_sound,
                template,
                &mut replacement,
            ));
            if replacement.as_bytes() != *key_buffer {
                editor.replace_word(word, &self.format_word(&replacement, word.case, mention));
            }
            end = word.end;
        }
    }
}

/// Whether `apostrophe` closes a quotation: one is open, and no later quotation mark closes it.
fn closes_quote(text: &[u8], apostrophe: Range<usize>) -> bool {
    // Yields whether each single quote outside a word is opening, and `None` at a paragraph break.
    let iter_quotes = |span: Range<usize>| {
        let characters = text[span.clone()].char_indices();
        characters.filter_map(move |(start, end, c)| {
            let follows_word = !chars::decode_last(&text[..span.start + start])
                .is_none_or(|(c, _)| c.is_whitespace() || "([\"“—".contains(c));
            let precedes_word = word::has_word_at(text, span.start + end);
            match c {
                '\n' if wrapping::skip_soft_break_back(text, span.start + end).is_none() => {
                    Some(None)
                }
                '\'' | '‘' | '’' if follows_word != precedes_word => Some(Some(precedes_word)),
                _ => None,
            }
        })
    };
    let previous_quote =
        iter_quotes(apostrophe.start.saturating_sub(QUOTE_LOOKAROUND)..apostrophe.start)
            .next_back();
    let next_quote =
        iter_quotes(apostrophe.end..text.len().min(apostrophe.end + QUOTE_LOOKAROUND)).next();
    previous_quote == Some(Some(true)) && next_quote != Some(Some(false))
}
