//! Distinguishing isolated invalid bytes in UTF-8 from a section in a legacy encoding.
//!
//! In a legacy encoding, invalid sequences follow each other with no valid multi-byte character
//! between them. Each adds to a score that a valid multi-byte character resets. Workers scan blocks
//! in parallel, and [`Utf8Monitor`] carries the score from block to block.

use std::sync::Arc;

use super::block::{Block, Layout};
use super::buffer::count_lines;
use crate::Result;
use crate::error::Message;

/// Returns the message for an input in another encoding, without the input's name.
pub fn describe_invalid_encoding() -> Message {
    let template = "is not UTF-8 text; set {0} to its encoding, such as windows-1254 \
        (or to utf-8 to accept invalid bytes)";
    Message::new(template, &["encoding"])
}

/// The score of invalid bytes adjacent to an ASCII letter. Other invalid bytes score 1.
const CORRUPT_WORD_SCORE: u64 = 8;
/// The score at which an input is rejected.
const MAX_SCORE: u64 = 3 * CORRUPT_WORD_SCORE;

/// Returns the number of bytes in `text` that are not UTF-8.
pub fn count_invalid_bytes(text: &[u8]) -> usize {
    match simdutf8::basic::from_utf8(text) {
        Ok(_) => 0,
        Err(_) => text.utf8_chunks().map(|chunk| chunk.invalid().len()).sum(),
    }
}

/// Invalid sequences with no valid multi-byte character between them.
#[derive(Debug, Default, Clone, Copy)]
struct InvalidRun {
    score: u64,
    /// The number of line breaks before the first sequence.
    line_index: u64,
}

/// The invalid UTF-8 of one block.
#[derive(Debug, Default)]
pub struct Utf8Scan {
    /// The number of invalid bytes.
    pub invalid_byte_count: u64,
    layout: Option<Arc<Layout>>,
    is_first_block: bool,
    /// The run before the first multi-byte character, then the later runs that reach `MAX_SCORE`,
    /// then the run after the last multi-byte character.
    runs: Vec<InvalidRun>,
}

impl Utf8Scan {
    /// Scans the owned range of `block`.
    pub fn scan_block(&mut self, block: &Block) {
        let text = &block.data.as_slice()[block.owned_range.clone()];
        self.invalid_byte_count = count_invalid_bytes(text) as u64;
        // Batches have no `encoding` option.
        self.layout = block.text_ends.is_empty().then(|| block.layout.clone());
        self.is_first_block = block.position.is_first;
        self.runs.clear();
        self.runs.push(InvalidRun::default());
        if self.invalid_byte_count == 0 {
            self.runs
                .extend((!text.is_ascii()).then(InvalidRun::default));
            return;
        }
        let (mut line_index, mut follows_invalid) = (block.position.line, false);
        let mut pending_score = 0;
        for chunk in text.utf8_chunks() {
            let valid_bytes = chunk.valid().as_bytes();
            let is_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphabetic);
            let last_index = self.runs.len() - 1;
            if is_letter(valid_bytes.first()) {
                self.runs[last_index].score += pending_score;
            }
            if !valid_bytes.is_ascii() {
                if last_index > 0 && self.runs[last_index].score < MAX_SCORE {
                    self.runs.pop();
                }
                self.runs.push(InvalidRun::default());
            }
            line_index += count_lines(valid_bytes);
            if chunk.invalid().is_empty() || follows_invalid && valid_bytes.is_empty() {
                continue;
            }
            let last_index = self.runs.len() - 1;
            let run = &mut self.runs[last_index];
            if run.score == 0 {
                run.line_index = line_index;
            }
            let score = if is_letter(valid_bytes.last()) {
                CORRUPT_WORD_SCORE
            } else {
                1
            };
            run.score += score;
            // The remainder applies if a letter follows the invalid bytes.
            (pending_score, follows_invalid) = (CORRUPT_WORD_SCORE - score, true);
        }
    }
}

/// Combines the scans of consecutive blocks.
#[derive(Debug, Default)]
pub struct Utf8Monitor {
    run: InvalidRun,
    has_multibyte_character: bool,
}

impl Utf8Monitor {
    /// Adds the next block. Fails if the input continues in another encoding.
    pub fn add_scan(&mut self, scan: &Utf8Scan) -> Result<()> {
        let Some(layout) = &scan.layout else {
            return Ok(());
        };
        if scan.is_first_block {
            *self = Self::default();
        }
        for (index, run) in scan.runs.iter().enumerate() {
            if index > 0 || self.run.score == 0 {
                self.run = *run;
            } else {
                self.run.score += run.score;
            }
            self.has_multibyte_character |= index > 0;
            // After an ASCII-only prefix, the first non-ASCII bytes determine the encoding.
            let decides_encoding = layout.has_ascii_prefix && !self.has_multibyte_character;
            if self.run.score >= if decides_encoding { 1 } else { MAX_SCORE } {
                let reason = describe_invalid_encoding().with_prefix("the input ");
                return Err(layout
                    .add_location(self.run.line_index, reason)
                    .into_input_error());
            }
        }
        Ok(())
    }
}
