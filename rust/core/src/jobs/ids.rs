//! Converts text to word IDs.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::Result;
use crate::counts::counter::MAX_CHUNK_TABLE_BYTES;
use crate::counts::table::CountTable;
use crate::text::words::Tokenizer;

/// A fixed vocabulary.
#[derive(Debug)]
pub struct Dictionary(HashMap<String, u32>);

impl Dictionary {
    /// Assigns consecutive IDs to `words`, starting at 0.
    pub fn new(words: Vec<String>) -> Self {
        Self(words.into_iter().zip(0..).collect())
    }

    /// Returns the ID of `word`.
    pub fn get_id(&self, word: &str) -> Option<u32> {
        self.0.get(word).copied()
    }
}

/// The ID of a token that is not in the vocabulary.
pub const UNKNOWN_ID: u32 = u32::MAX;

/// The high 32 bits of a chunk's value are its tag: its word count plus 1. The low 32 bits are the
/// ID of its single word, or the start index of its words in `tokens`.
const EMPTY_TAG: u64 = 1;
const SINGLE_WORD_TAG: u64 = 2;

/// A per-worker encoder, which caches the IDs of each distinct chunk.
pub struct WordEncoder {
    /// The vocabulary.
    pub dictionary: Arc<Dictionary>,
    tokenizer: Tokenizer,
    budget_bytes: usize,
    chunk_cache: Option<CountTable>,
    /// The ID and the offset of each word in the chunks that contain several words.
    tokens: Vec<(u32, u32)>,
    word_buffer: String,
}

impl Clone for WordEncoder {
    fn clone(&self) -> Self {
        Self::new(
            self.tokenizer.clone(),
            self.dictionary.clone(),
            self.budget_bytes,
        )
    }
}

impl WordEncoder {
    /// Creates an encoder whose cache uses at most `budget_bytes`.
    pub fn new(tokenizer: Tokenizer, dictionary: Arc<Dictionary>, budget_bytes: usize) -> Self {
        let budget_bytes = budget_bytes.min(MAX_CHUNK_TABLE_BYTES / 4);
        Self {
            dictionary,
            tokenizer,
            budget_bytes,
            chunk_cache: None,
            tokens: Vec::new(),
            word_buffer: String::new(),
        }
    }

    /// Calls `visit` with the ID of each word of `text` that is in the vocabulary.
    pub fn for_each_id(&mut self, text: &[u8], mut visit: impl FnMut(u32)) -> Result<()> {
        self.for_each_token(text, |id, _| {
            if id != UNKNOWN_ID {
                visit(id);
            }
        })
    }

    /// Calls `visit` with the ID and the offset of each word of `text`. The offset of the first word
    /// after whitespace includes any leading punctuation.
    #[inline]
    pub fn for_each_token(&mut self, text: &[u8], mut visit: impl FnMut(u32, usize)) -> Result<()> {
        let Self {
            dictionary,
            tokenizer,
            tokens,
            word_buffer,
            ..
        } = self;
        let chunk_cache = match &mut self.chunk_cache {
            Some(chunk_cache) => chunk_cache,
            none => none.insert(CountTable::new(self.budget_bytes)?),
        };
        if chunk_cache.is_full() {
            tokens.clear();
            chunk_cache.drain(|_, _| Ok(()))?;
        }
        chunk_cache.for_each_chunk(text, |chunk, value| {
            if *value == 0 {
                let start_index = tokens.len();
                tokenizer.for_each_word_in_chunk(chunk, word_buffer, |word, span| {
                    let offset = if tokens.len() == start_index {
                        0
                    } else {
                        span.start as u32
                    };
                    tokens.push((dictionary.get_id(word).unwrap_or(UNKNOWN_ID), offset));
                });
                let tag = EMPTY_TAG + (tokens.len() - start_index) as u64;
                let single_word = tokens.pop_if(|_| tag == SINGLE_WORD_TAG);
                *value =
                    tag << 32 | u64::from(single_word.map_or(start_index as u32, |word| word.0));
            }
            let chunk_offset = chunk.as_ptr().addr() - text.as_ptr().addr();
            match (*value >> 32, *value as u32) {
                (SINGLE_WORD_TAG, id) => visit(id, chunk_offset),
                (tag, start_index) => {
                    for &(id, offset) in
                        &tokens[start_index as usize..][..(tag - EMPTY_TAG) as usize]
                    {
                        visit(id, chunk_offset + offset as usize);
                    }
                }
            }
        })
    }
}
