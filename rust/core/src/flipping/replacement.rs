//! Replacement of a mention with its inflected counterpart, in the same letter case.

use std::hint::select_unpredictable;

use bstr::{ByteSlice, ByteVec};

use super::editor::Editor;
use crate::mentions::lexicon::{Lexicon, SEPARATORS};
use crate::mentions::matching::find_separator;
use crate::mentions::token_cache::CachePayload;
use crate::mentions::types::Mention;
use crate::mentions::word::{self, Case, Word};
use crate::text::chunk::TextChunk;
use crate::text::{chars, markup};

/// The replacement of a token for one swap and one paradigm slot.
pub struct CachedReplacement {
    bytes: [u8; 32],
    length: u8,
    /// The swap and the slot; `None` if the replacement exceeds `bytes` or changes the article.
    key: Option<(u32, u32)>,
}

impl CachedReplacement {
    /// Stores `replacement` as the result of flipping `mention`.
    pub fn new(lexicon: &Lexicon, mention: &Mention, replacement: &[u8]) -> Self {
        let mut bytes = [0; _];
        let prefix = bytes.get_mut(..replacement.len());
        let is_cacheable = (prefix.map(|prefix| prefix.copy_from_slice(replacement))).is_some()
            && lexicon.swaps[mention.swap].articles.is_none();
        Self {
            bytes,
            length: replacement.len() as u8,
            key: is_cacheable.then_some((mention.swap as u32, mention.slot as u32)),
        }
    }
}

/// The replacement of a token by its default swap and by its first alternative.
impl CachePayload for [CachedReplacement; 2] {
    fn compute_payload(
        lexicon: &Lexicon,
        token: &[u8],
        mention: &Mention,
        alternative_swap: usize,
    ) -> Self {
        [mention.swap, alternative_swap].map(|swap| {
            let (mention, mut replacement) = (Mention { swap, ..*mention }, Vec::new());
            let chunk = TextChunk::from_document(&token[..mention.end], 0, 0);
            let mut editor = Editor::new(&chunk, &mut replacement);
            lexicon.replace_mention(&mention, &mut editor, &mut Vec::new());
            editor.copy_remainder();
            CachedReplacement::new(lexicon, &mention, &replacement)
        })
    }

    #[inline(always)]
    fn load_byte(&self) -> u8 {
        self[0].length
    }
}

impl Lexicon {
    /// Replaces `mention` if `should_flip` is true. `key_buffer` is a scratch buffer.
    #[inline(always)]
    pub fn apply_replacement(
        &self,
        mention: &Mention,
        replacements: Option<&[CachedReplacement; 2]>,
        should_flip: bool,
        editor: &mut Editor,
        key_buffer: &mut Vec<u8>,
    ) {
        let (start, end) = (mention.first_word.start, mention.end);
        let expected_key = Some((mention.swap as u32, mention.slot as u32));
        // The decision is unpredictable, so a cached word is written without a branch on it.
        if let Some(replacements) = replacements
            && let replacement = &replacements[usize::from(replacements[0].key != expected_key)]
            && let Some(original_bytes) = editor.text[start..].first_chunk::<32>()
            && (replacement.key == expected_key)
                & (editor.copied_end..editor.owned_range.end).contains(&start)
        {
            let replacement = (&replacement.bytes, replacement.length.into());
            let (bytes, length) =
                select_unpredictable(should_flip, replacement, (original_bytes, end - start));
            editor.copy_until(start);
            word::push_prefix(editor.output, bytes, length);
            (editor.copied_end, editor.is_changed) = (end, editor.is_changed | should_flip);
        } else if should_flip {
            if let Some((old_article, new_article)) = &self.swaps[mention.swap].articles {
                self.correct_article(
                    mention.first_word,
                    old_article,
                    new_article,
                    editor,
                    key_buffer,
                );
            }
            self.replace_mention(mention, editor, key_buffer);
        }
        if self.may_need_agreement(&editor.text[end..]) & should_flip {
            self.correct_following_words(mention, editor, key_buffer);
        }
    }

    /// Replaces `mention` with the target of its swap.
    #[inline(never)]
    pub fn replace_mention(
        &self,
        mention: &Mention,
        editor: &mut Editor,
        key_buffer: &mut Vec<u8>,
    ) {
        let swap = &self.swaps[mention.swap];
        let (word, is_single_word) = (mention.first_word, mention.end == mention.first_word.end);
        if is_single_word && mention.slot == 0 && mention.folding_table.is_none() {
            return editor.replace_word(word, &swap.spellings[word.case as usize]);
        }
        self.inflect_replacement(mention, key_buffer);
        let replacement = key_buffer.to_str_lossy();
        match is_single_word {
            true => editor.replace_word(word, &self.format_word(&replacement, word.case, mention)),
            false => self.replace_phrase(mention, &replacement, editor),
        }
    }

    /// Returns `word` in `case`, with its special letters folded as those of `mention` are.
    pub fn format_word(&self, word: &str, case: Case, mention: &Mention) -> String {
        let word = word::apply_case(word, case, &self.casing);
        match mention.folding_table {
            Some(index) => self.folding.tables[usize::from(index)].fold_text(&word),
            None => word,
        }
    }

    /// Writes the swap's target with the suffixes of `mention` to `output`, in lower case.
    fn inflect_replacement(&self, mention: &Mention, output: &mut Vec<u8>) {
        let target = &self.swaps[mention.swap].target;
        let (mut suffix, mut apostrophe_offset) = (String::new(), 0);
        self.paradigm
            .visit_suffixes(target.sound, mention.slot, &mut |slot, spelling| {
                suffix += spelling;
                if mention.apostrophe.is_none_or(|last| slot <= last) {
                    apostrophe_offset = suffix.len();
                }
            });
        let (attached_suffix, detached_suffix) = suffix.split_at(apostrophe_offset);
        output.clear();
        let phonology = &self.paradigm.phonology;
        output.push_str(
            match phonology.starts_with_vowel(attached_suffix.as_bytes()) {
                true => &target.before_vowel,
                false => &target.text,
            },
        );
        output.push_str(attached_suffix);
        if !detached_suffix.is_empty() {
            output.push(b'\'');
            output.push_str(detached_suffix);
        }
    }

    /// Replaces `mention` word by word, which preserves the case of each word and the separators.
    fn replace_phrase(&self, mention: &Mention, replacement: &str, editor: &mut Editor) {
        let text = editor.text;
        let mut old_words = vec![(' ', mention.first_word)];
        while let Some(&(_, last)) = old_words.last().filter(|last| last.1.end < mention.end)
            && let Some((separator, next_start)) = find_separator(text, last.end)
        {
            let word = Word::read(text, next_start, &self.casing);
            let joined_word = word
                .join_continuation(text, &self.casing)
                .filter(|word| word.end <= mention.end);
            old_words.push((separator, joined_word.unwrap_or(word)));
        }
        let mut separators = replacement.chars().filter(|c| SEPARATORS.contains(c));
        let old_separators = old_words[1..].iter().map(|word| word.0);
        if old_separators.eq(separators.clone()) {
            let mut key = Vec::new();
            for ((_, word), replacement) in old_words.iter().zip(replacement.split(SEPARATORS)) {
                key.clear();
                word.push_key(text, &self.casing, &mut key);
                if key != replacement.as_bytes() {
                    editor.replace_word(*word, &self.format_word(replacement, word.case, mention));
                }
            }
            return;
        }
        // Line breaks and markup inside the old phrase replace the spaces of the new phrase.
        let hyphenations = (old_words.iter()).filter_map(|word| word.1.find_line_break(text));
        let mut gaps = (old_words.windows(2))
            .map(|pair| pair[0].1.end..pair[1].1.start)
            .chain(hyphenations)
            .map(|gap| {
                text[gap].trim_start_with(|c| {
                    chars::is_hyphen(c) || chars::is_apostrophe(c) || "\"”\u{ad}".contains(c)
                })
            })
            .filter(|gap| {
                gap.chars()
                    .any(|c| !c.is_whitespace() || markup::is_break(c))
            });
        let mut phrase = Vec::new();
        let (mut case, last) = (mention.first_word.case, old_words[old_words.len() - 1]);
        for word in replacement.split(SEPARATORS) {
            phrase.push_str(self.format_word(word, case, mention));
            let separator = separators.next();
            match separator {
                Some('\'') if last.0 == '\'' => {
                    let apostrophe = &text[old_words[old_words.len() - 2].1.end..last.1.start];
                    phrase.push_str(apostrophe);
                }
                Some(' ') => phrase.push_str(gaps.next().unwrap_or(b" ")),
                Some(separator) => phrase.push_char(separator),
                None => gaps.by_ref().for_each(|gap| phrase.push_str(gap)),
            }
            case = match last.1.case {
                Case::Title if old_words.len() == 1 || separator == Some('\'') => Case::Lower,
                case => case,
            };
        }
        editor.replace_span(mention.first_word.start..mention.end, &phrase);
    }
}
