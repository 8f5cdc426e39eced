//! Maps words to rows of a bucket table, as in fastText (Bojanowski et al. 2017) and floret.

use fearless_simd::{Level, dispatch};

use crate::runtime::tasks;
use crate::{ProgressHandle, Result};

const SEED: u32 = 2_166_136_261;
const FNV_PRIME: u32 = 16_777_619;
const WORDS_PER_TASK: usize = 1024;

/// The parameters of n-gram extraction and hashing.
#[derive(Debug, Clone, Copy)]
pub struct SubwordScheme {
    /// The minimum n-gram length, in characters.
    pub minn: usize,
    /// The maximum n-gram length, in characters.
    pub maxn: usize,
    /// The number of floret hashes per n-gram, at most 4. 0 selects fastText's single hash.
    pub hash_count: usize,
    /// The number of rows in the table.
    pub bucket_count: u32,
}

impl SubwordScheme {
    /// Appends the rows of `word` to `rows`.
    pub fn push_rows(&self, word: &[u8], rows: &mut Vec<u32>) {
        if self.bucket_count == 0 {
            return;
        }
        let delimited = [b"<", word, b">"].concat();
        if self.hash_count > 0 {
            self.push_hashes(&delimited, rows);
        }
        let is_boundary =
            |&offset: &usize| delimited.get(offset).is_none_or(|byte| byte & 0xc0 != 0x80);
        let boundaries: Vec<_> = (0..=delimited.len()).filter(is_boundary).collect();
        for (index, &start) in boundaries.iter().enumerate() {
            for (length, &end) in (1..=self.maxn).zip(&boundaries[index + 1..]) {
                let is_delimiter = length == 1 && (start == 0 || end == delimited.len());
                if length >= self.minn && !is_delimiter {
                    self.push_hashes(&delimited[start..end], rows);
                }
            }
        }
    }

    fn push_hashes(&self, ngram: &[u8], rows: &mut Vec<u32>) {
        if self.hash_count == 0 {
            // fastText's FNV-1a sign-extends each byte.
            let hash_byte =
                |hash: u32, &byte: &u8| (hash ^ byte as i8 as u32).wrapping_mul(FNV_PRIME);
            rows.push(ngram.iter().fold(SEED, hash_byte) % self.bucket_count);
        } else {
            let (low, high) = mur3::murmurhash3_x64_128(ngram, SEED);
            let hashes = [low, low >> 32, high, high >> 32].into_iter();
            rows.extend(
                hashes
                    .take(self.hash_count)
                    .map(|hash| hash as u32 % self.bucket_count),
            );
        }
    }
}

/// A model's input matrix as little-endian bytes, which need not be aligned.
pub struct SubwordTable<'a> {
    /// The mapping from words to `bucket_rows`.
    pub scheme: SubwordScheme,
    /// The number of values per row.
    pub dim: usize,
    /// The n-gram rows.
    pub bucket_rows: &'a [u8],
    /// One additional row for each word of a prefix of `words` in [`Self::embed_words`].
    pub word_rows: &'a [u8],
}

impl SubwordTable<'_> {
    /// Writes the mean of each word's rows to `output`, which must be zero-initialized.
    pub fn embed_words(
        &self,
        words: &[&[u8]],
        output: &mut [f32],
        thread_count: usize,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let row_bytes = 4 * self.dim;
        let batches = output.chunks_mut(WORDS_PER_TASK * self.dim).enumerate();
        tasks::map_items(thread_count, batches, |(batch_index, output)| {
            let mut rows = Vec::new();
            for (word, vector) in (batch_index * WORDS_PER_TASK..).zip(output.chunks_mut(self.dim))
            {
                rows.clear();
                self.scheme.push_rows(words[word], &mut rows);
                let word_row = self.word_rows.get(word * row_bytes..(word + 1) * row_bytes);
                let row_count = rows.len() + usize::from(word_row.is_some());
                let ngram_rows = rows
                    .iter()
                    .map(|&row| &self.bucket_rows[row as usize * row_bytes..][..row_bytes]);
                dispatch!(Level::new(), _ => {
                    for row in word_row.into_iter().chain(ngram_rows) {
                        for (sum, bytes) in vector.iter_mut().zip(row.as_chunks().0) {
                            *sum += f32::from_le_bytes(*bytes);
                        }
                    }
                });
                vector
                    .iter_mut()
                    .for_each(|sum| *sum /= row_count.max(1) as f32);
            }
            progress.add_progress((output.len() / self.dim) as u64);
            progress.check_cancellation()
        })?;
        Ok(())
    }
}
