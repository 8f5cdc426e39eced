//! Byte search in 64-byte windows, with the SIMD instruction set detected at run time.
//!
//! Every function and closure must be inlined into a `dispatch!` to use those instructions.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x16, u8x64};

/// The number of bytes in one window.
pub const WINDOW_SIZE: usize = 64;

/// A set of ASCII bytes: for each low nibble, a bit for each high nibble.
#[derive(Debug, Clone, Copy)]
pub struct AsciiSet([u8; 16]);

/// ASCII whitespace.
pub const SPACES: AsciiSet = AsciiSet::from_bytes(b" \t\n\x0b\x0c\r");

impl AsciiSet {
    /// Creates the set of `bytes`, which must be ASCII.
    pub const fn from_bytes(mut bytes: &[u8]) -> Self {
        let mut table = [0; 16];
        while let [byte, remainder @ ..] = bytes {
            table[(*byte & 15) as usize] |= 1 << (*byte >> 4);
            bytes = remainder;
        }
        Self(table)
    }

    /// Returns a bit for each byte of `window` that is in the set.
    #[inline(always)]
    pub fn compute_mask<S: Simd>(&self, simd: S, window: u8x64<S>) -> u64 {
        const HIGH_NIBBLE_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        let low_nibble_table = u8x64::block_splat(u8x16::from_slice(simd, &self.0));
        let high_nibble_table = u8x64::block_splat(u8x16::from_slice(simd, &HIGH_NIBBLE_BITS));
        let matches = low_nibble_table.swizzle_dyn_within_blocks(window & 15)
            & high_nibble_table.swizzle_dyn_within_blocks(window >> 4);
        !matches.simd_eq(0).to_bitmask()
    }
}

/// Loads the 64 bytes of `text` at `offset`, padded with spaces after its end.
#[inline(always)]
pub fn load_window<S: Simd>(simd: S, text: &[u8], offset: usize) -> u8x64<S> {
    if let Some(bytes) = text.get(offset..offset + WINDOW_SIZE) {
        return u8x64::from_slice(simd, bytes);
    }
    let remainder = text.get(offset..).unwrap_or_default();
    let mut padded_window = [b' '; WINDOW_SIZE];
    padded_window[..remainder.len()].copy_from_slice(remainder);
    u8x64::from_slice(simd, &padded_window)
}

/// Returns the indices of the set bits of `mask`, in ascending order.
#[inline(always)]
pub fn iter_set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        index
    })
}

/// The maximum number of chunks in one batch.
pub const BATCH_SIZE: usize = 256;

/// Finds the whitespace-delimited chunks of a text in batches.
pub struct ChunkScanner {
    /// The start and end of each chunk of the batch, interleaved, with capacity for one more
    /// window.
    boundaries: [usize; 2 * BATCH_SIZE + WINDOW_SIZE],
    boundary_count: usize,
    offset: usize,
}

impl Default for ChunkScanner {
    fn default() -> Self {
        Self {
            boundaries: [0; 2 * BATCH_SIZE + WINDOW_SIZE],
            boundary_count: 0,
            offset: 0,
        }
    }
}

impl ChunkScanner {
    /// Resets the scanner for a new text.
    pub fn reset_position(&mut self) {
        (self.boundary_count, self.offset) = (0, 0);
    }

    /// Returns the start and end of each chunk of the next batch, or `None` at the end of `text`.
    pub fn read_batch(&mut self, text: &[u8]) -> Option<&[[usize; 2]]> {
        if self.offset > text.len() {
            return None;
        }
        // Preserve the start of a chunk that the previous batch did not complete.
        self.boundaries[0] = self.boundaries[self.boundary_count.saturating_sub(1)];
        let (mut boundary_count, mut offset) = (self.boundary_count % 2, self.offset);
        dispatch!(Level::new(), simd => {
            // The last window contains at least one padding space, which ends the last chunk.
            while offset <= text.len() && boundary_count + WINDOW_SIZE <= 2 * BATCH_SIZE {
                let non_space_mask = !SPACES.compute_mask(simd, load_window(simd, text, offset));
                let mut boundary_mask = non_space_mask ^ (non_space_mask << 1 | boundary_count as u64 & 1);
                let window_boundary_count = boundary_mask.count_ones() as usize;
                let mut write_boundaries = |boundaries: &mut [usize]| for boundary in boundaries {
                    *boundary = offset + boundary_mask.trailing_zeros() as usize;
                    boundary_mask &= boundary_mask.wrapping_sub(1);
                };
                // Writing a fixed count, usually more than needed, avoids a mispredicted branch.
                let (fixed_slots, remainder) = self.boundaries[boundary_count..boundary_count + WINDOW_SIZE].split_at_mut(26);
                write_boundaries(fixed_slots);
                write_boundaries(&mut remainder[..window_boundary_count.saturating_sub(26)]);
                (boundary_count, offset) = (boundary_count + window_boundary_count, offset + WINDOW_SIZE);
            }
        });
        (self.boundary_count, self.offset) = (boundary_count, offset);
        Some(self.boundaries[..boundary_count].as_chunks().0)
    }
}

/// Calls `visit` with each run of `text` between ASCII whitespace.
#[inline]
pub fn for_each_chunk(text: &[u8], mut visit: impl FnMut(Range<usize>)) {
    let mut chunk_scanner = ChunkScanner::default();
    while let Some(batch) = chunk_scanner.read_batch(text) {
        batch.iter().for_each(|&[start, end]| visit(start..end));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::for_each_chunk;
    use crate::text::chars::is_space_byte;

    proptest! {
        #[test]
        fn chunks_match_scalar_split(text in prop::collection::vec(prop_oneof![Just(b' '), any::<u8>()], 0..3000)) {
            let mut actual = Vec::new();
            for_each_chunk(&text, |span| actual.push(&text[span]));
            let expected: Vec<_> = text.split(|&byte| is_space_byte(byte)).filter(|chunk| !chunk.is_empty()).collect();
            prop_assert_eq!(actual, expected);
        }
    }
}
