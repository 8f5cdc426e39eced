//! A prefilter that finds the candidate offsets of lexicon words without tokenizing the text.
//!
//! SIMD selects the word starts of a window that pass a [`PrefixFilter`]. At each, the first two
//! bytes determine the key length, and the key's hash is tested against a bitset. Names would
//! saturate that filter and get short keys, so they are tested separately, at each capital.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};
use unicode_normalization::UnicodeNormalization;

use super::prefix_filter::PrefixFilter;
use super::word::{self, Case};
use crate::runtime::random::mix_bits;
use crate::text::casing::Casing;
use crate::text::chars;
use crate::text::folding::Folding;
use crate::text::scan::{self, AsciiSet, WINDOW_SIZE};

/// The maximum number of bytes of a word that are hashed.
const MAX_KEY_LENGTH: usize = 7;
const HASH_BITS: u32 = 18;
const NAME_HASH_BITS: u32 = 20;
const BITSET_LENGTH: usize = ((1 << HASH_BITS) + (1 << NAME_HASH_BITS)) / 32;
/// The number of windows per call. It is small, so that their text stays in the CPU cache.
const BATCH_WINDOWS: usize = 128;
/// Windows overlap, so that each key is contained in the window in which it starts.
const STRIDE: usize = WINDOW_SIZE - 8;
/// The first bytes of the two-byte letters and accents of the Latin, Greek and Cyrillic scripts.
const LEAD_BYTES: std::ops::RangeInclusive<u8> = 0xc3..=0xd3;
const ALPHANUMERIC: AsciiSet =
    AsciiSet::from_bytes(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

/// Accepts every start of a lexicon word, with few false positives.
pub struct CandidateFilter {
    /// The number of bytes to hash, indexed by a word's first two bytes; 0 if no entry has them.
    key_lengths: Box<[u8; 1 << 16]>,
    /// One bit per hash of a word, then of a name. Bit 0, the hash of the empty key, is clear.
    hash_bitset: Box<[u32; BITSET_LENGTH]>,
    multiplier: u64,
    prefix_filter: PrefixFilter,
    /// Whether a lexicon word starts with a letter outside [`LEAD_BYTES`] and ASCII.
    has_other_scripts: bool,
    has_names: bool,
    simd_level: Level,
}

/// Returns the number of leading bytes of `word` that the SIMD masks classify as letters.
fn count_letter_bytes(word: &str) -> usize {
    let is_letter = |c: char| {
        c.is_ascii_alphanumeric() || LEAD_BYTES.contains(&c.encode_utf8(&mut [0; 4]).as_bytes()[0])
    };
    word.find(|c| !is_letter(c)).unwrap_or(word.len())
}

/// Returns each possible two-byte prefix of a text that starts with `word`.
fn iter_prefixes(word: &str) -> impl Iterator<Item = usize> {
    let prefix_count = if word.len() > 1 { 1 } else { 256 };
    let first_bytes = word::pack_bytes(word.as_bytes()) as u16;
    (0..prefix_count).map(move |second_byte| usize::from(first_bytes) | second_byte << 8)
}

#[inline(always)]
fn compute_range_mask<S: Simd>(window: u8x64<S>, low: u8, high: u8) -> u64 {
    (window - low).simd_le(high - low).to_bitmask()
}

impl CandidateFilter {
    /// Builds a filter for `words`. Each item is a lower-case word, whether suffixes may follow it,
    /// and whether it is a name, which must be capitalized.
    pub fn new<'a>(
        words: impl Iterator<Item = (&'a str, bool, bool)>,
        casing: &Casing,
        folding: &Folding,
    ) -> Self {
        let mut spellings = Vec::new();
        let variants = words.flat_map(|(word, is_inflected, is_name)| {
            let variants = folding.list_prefix_variants(word, MAX_KEY_LENGTH);
            (variants.into_iter()).map(move |variant| (variant, is_inflected, is_name))
        });
        for (word, is_inflected, is_name) in variants {
            for &case in &[Case::Lower, Case::Title, Case::Upper][usize::from(is_name)..] {
                let spelling = word::apply_case(&word, case, casing);
                if !spelling.is_ascii() {
                    spellings.push((spelling.nfd().collect(), is_inflected, is_name));
                }
                spellings.push((spelling, is_inflected, is_name));
            }
        }
        let mut filter = Self {
            key_lengths: allocate_zeroed(),
            hash_bitset: allocate_zeroed(),
            multiplier: 0,
            prefix_filter: PrefixFilter::new(
                spellings
                    .iter()
                    .filter(|(.., is_name)| !is_name)
                    .map(|(word, ..)| &word.as_bytes()[..count_letter_bytes(word)])
                    .filter(|letters| !letters.is_empty()),
            ),
            has_other_scripts: (spellings.iter()).any(|(word, ..)| count_letter_bytes(word) == 0),
            has_names: spellings.iter().any(|&(.., is_name)| is_name),
            simd_level: Level::new(),
        };
        for (spelling, is_inflected, _) in &spellings {
            let length = match is_inflected {
                true => spelling.len().min(MAX_KEY_LENGTH),
                false => MAX_KEY_LENGTH,
            } as u8;
            for prefix in iter_prefixes(spelling) {
                let key_length = &mut filter.key_lengths[prefix];
                if *key_length == 0 || length < *key_length {
                    *key_length = length;
                }
            }
        }
        let mut keys = Vec::new();
        spellings.retain(|(word, ..)| count_letter_bytes(word) > 0);
        let (names, words): (Vec<_>, Vec<_>) = spellings.iter().partition(|spelling| spelling.2);
        for (spelling, ..) in words {
            for prefix in iter_prefixes(spelling) {
                let length = count_letter_bytes(spelling).min(filter.key_lengths[prefix].into());
                keys.push((word::pack_bytes(spelling.as_bytes()), length as u32));
            }
        }
        // If a key hashes to 0, every word passes. All attempts fail only for a very large lexicon.
        for attempt in 0..16 {
            filter.multiplier = mix_bits(attempt) | 1;
            if keys
                .iter()
                .all(|key| filter.hash_key::<false>(key.0, key.1) != 0)
            {
                break;
            }
        }
        let hash_name = |name: &str| {
            let length = count_letter_bytes(name).min(MAX_KEY_LENGTH);
            filter.hash_key::<true>(word::pack_bytes(name.as_bytes()), length as u32)
        };
        let word_hashes = keys
            .iter()
            .map(|key| filter.hash_key::<false>(key.0, key.1));
        let hashes = word_hashes.chain(names.iter().map(|name| hash_name(&name.0)));
        for hash in hashes.collect::<Vec<_>>() {
            filter.hash_bitset[hash / 32] |= 1 << (hash % 32);
        }
        filter
    }

    /// Returns the index in `hash_bitset` of the first `length` of `bytes`.
    #[inline(always)]
    fn hash_key<const IS_NAME: bool>(&self, bytes: u64, length: u32) -> usize {
        let hash = (bytes & !u64::MAX.wrapping_shl(length * 8)).wrapping_mul(self.multiplier);
        match IS_NAME {
            true => (1 << HASH_BITS) + (hash >> (64 - NAME_HASH_BITS)) as usize,
            false => (hash >> (64 - HASH_BITS)) as usize,
        }
    }

    /// Returns the bits of `start_mask` whose key is in the bitset.
    #[inline(always)]
    fn filter_starts<const IS_NAME: bool>(
        &self,
        bytes: &[u8; WINDOW_SIZE + 8],
        start_mask: u64,
        letter_mask: u64,
    ) -> u64 {
        let (mut remaining_mask, mut passed_mask) = (start_mask, 0);
        loop {
            // A few redundant iterations cost less than a mispredicted loop exit.
            for _ in 0..3 {
                let bit = remaining_mask.trailing_zeros();
                remaining_mask &= remaining_mask.wrapping_sub(1);
                let bytes = word::pack_bytes(&bytes[bit as usize..]);
                let key_length = match IS_NAME {
                    true => MAX_KEY_LENGTH as u32,
                    false => u32::from(self.key_lengths[usize::from(bytes as u16)]),
                };
                let length = (!letter_mask)
                    .wrapping_shr(bit)
                    .trailing_zeros()
                    .min(key_length);
                let hash = self.hash_key::<IS_NAME>(bytes, length);
                passed_mask |=
                    u64::from(self.hash_bitset[hash / 32] >> (hash % 32) & 1).wrapping_shl(bit);
            }
            if remaining_mask == 0 {
                return passed_mask & start_mask;
            }
        }
    }

    /// Scans one batch of `text[start..]` and returns the offset at which to resume. Appends to
    /// `offsets`, in order, each possible start of a lexicon word, and each invisible character or
    /// hyphen that may be inside one.
    pub fn find_candidates(&self, text: &[u8], start: usize, offsets: &mut Vec<usize>) -> usize {
        let mut masks = [0; BATCH_WINDOWS];
        let masks = &mut masks[..(text.len() - start).div_ceil(STRIDE).min(BATCH_WINDOWS)];
        dispatch!(self.simd_level, simd => self.compute_masks(simd, &text[start..], masks));
        for (index, &mask) in masks.iter().enumerate() {
            for bit in scan::iter_set_bits(mask) {
                offsets.push(start + index * STRIDE + bit);
            }
        }
        start + masks.len() * STRIDE
    }

    /// Fills `masks` with the candidate offsets in each of the first windows of `text`.
    #[inline(always)]
    fn compute_masks<S: Simd>(&self, simd: S, text: &[u8], masks: &mut [u64]) {
        const STRIDE_MASK: u64 = (1 << STRIDE) - 1;
        let (mut letter_carry, mut lead_carry) = (0, 0);
        let mut padded_window;
        for (index, mask) in masks.iter_mut().enumerate() {
            let remaining_text = &text[index * STRIDE..];
            let bytes = match remaining_text.first_chunk() {
                Some(bytes) => bytes,
                None => {
                    padded_window = [b' '; WINDOW_SIZE + 8];
                    padded_window[..remaining_text.len()].copy_from_slice(remaining_text);
                    &padded_window
                }
            };
            let window = u8x64::from_slice(simd, &bytes[..WINDOW_SIZE]);
            let lead_bytes = compute_range_mask(window, *LEAD_BYTES.start(), *LEAD_BYTES.end());
            let lead_bytes = lead_bytes & compute_range_mask(window, 0x80, 0xbf) >> 1;
            let letter_mask =
                ALPHANUMERIC.compute_mask(simd, window) | lead_bytes | lead_bytes << 1 | lead_carry;
            let after_letter_mask = letter_mask << 1 | letter_carry;
            let start_mask = letter_mask & !after_letter_mask & STRIDE_MASK;
            let word_starts = start_mask & self.prefix_filter.compute_mask(simd, bytes);
            *mask = self.filter_starts::<false>(bytes, word_starts, letter_mask);
            if self.has_names {
                let name_starts = start_mask & !compute_range_mask(window, b'a', b'z');
                *mask |= self.filter_starts::<true>(bytes, name_starts, letter_mask);
            }
            // A hyphen at the end of a line may split a lexicon word, as in "moth-" and "er".
            *mask |= window.simd_eq(b'-').to_bitmask()
                & after_letter_mask
                & !letter_mask >> 1
                & STRIDE_MASK;
            // An invisible character is a candidate after a letter, which may be in the previous
            // batch. Any other non-ASCII character may start a word of another script.
            let other_bytes = compute_range_mask(window, 0xc2, 0xff) & !letter_mask & STRIDE_MASK;
            let near_letter_mask = after_letter_mask | if index == 0 { 3 } else { 0 };
            let eligible_mask = match self.has_other_scripts {
                true => STRIDE_MASK,
                false => near_letter_mask,
            };
            for bit in scan::iter_set_bits(other_bytes & eligible_mask) {
                let is_invisible =
                    chars::decode_first(&bytes[bit..]).is_some_and(|c| chars::is_invisible(c.0));
                let has_prefix =
                    self.key_lengths[usize::from(word::pack_bytes(&bytes[bit..]) as u16)] != 0;
                *mask |= u64::from(is_invisible || has_prefix) << bit;
            }
            (letter_carry, lead_carry) = (
                letter_mask >> (STRIDE - 1) & 1,
                lead_bytes >> (STRIDE - 1) & 1,
            );
        }
    }
}

/// Allocates a large array directly on the heap.
fn allocate_zeroed<T: Default + Clone, const N: usize>() -> Box<[T; N]> {
    let array = vec![T::default(); N].try_into();
    array.unwrap_or_else(|_| unreachable!("the vector has N items"))
}
