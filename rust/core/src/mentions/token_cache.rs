//! A cache of token analyses, so that each distinct spelling is analyzed once.
//!
//! A *token* is the run of bytes from a word's start that can affect its analysis: letters, digits,
//! suffix delimiters and all non-ASCII bytes. On the first lookup it is analyzed without context.
//! All threads share the table, and there is no eviction: frequent tokens occur early, and a token
//! with no free slot is analyzed at each occurrence.

use std::hint::black_box;
use std::sync::OnceLock;

use fearless_simd::{Level, dispatch, prelude::*};

use super::lexicon::{Lexicon, get_prefix_bit};
use super::types::{CachedAnalysis, LexiconMatch, Mention};
use super::word::{self, Word};
use crate::text::scan::{self, AsciiSet};

const MAX_TOKEN_LENGTH: usize = 32;
const PROBE_COUNT: usize = 4;
const MAX_SLOTS: usize = 1 << 17;
const TOKEN_BYTES: AsciiSet =
    AsciiSet::from_bytes(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_'`\"");

/// A token's bytes, padded with zeros.
type Token = [u64; MAX_TOKEN_LENGTH / 8];

/// For each token length, a mask that selects that many bytes.
static MASKS: [[u8; MAX_TOKEN_LENGTH]; MAX_TOKEN_LENGTH + 1] = {
    let mut masks = [[0; MAX_TOKEN_LENGTH]; MAX_TOKEN_LENGTH + 1];
    let mut length = 1;
    while length <= MAX_TOKEN_LENGTH {
        masks[length] = masks[length - 1];
        masks[length][length - 1] = u8::MAX;
        length += 1;
    }
    masks
};

/// Data that a caller of the scanner derives from a token once, and caches with its analysis.
pub trait CachePayload: Sized {
    /// Computes the payload of `token`. `mention` is its default analysis, and `alternative_swap`
    /// is the first other replacement that a rule can select.
    fn compute_payload(
        lexicon: &Lexicon,
        token: &[u8],
        mention: &Mention,
        alternative_swap: usize,
    ) -> Self;

    /// Reads one byte of the payload, which loads its cache line.
    fn load_byte(&self) -> u8;
}

impl CachePayload for () {
    fn compute_payload(_: &Lexicon, _: &[u8], _: &Mention, _: usize) {}

    fn load_byte(&self) -> u8 {
        0
    }
}

struct Slot<Payload> {
    token: Token,
    /// The end of the first word, and the prefix bits of the words that can follow it in a phrase.
    phrase_prefix: (u8, u32),
    cached_analysis: Option<Box<CachedAnalysis<Payload>>>,
}

/// An offset at which a lexicon word may start, and the cached analysis of the token there.
pub type Candidate<'a, Payload> = (usize, Option<&'a CachedAnalysis<Payload>>);

/// A fixed-size concurrent hash table from tokens to their analyses.
pub struct TokenCache<Payload> {
    slots: Box<[OnceLock<Slot<Payload>>]>,
    simd_level: Level,
}

impl<Payload: CachePayload> TokenCache<Payload> {
    /// Creates an empty cache with capacity for the frequent forms of the entries of `lexicon`.
    pub fn new(lexicon: &Lexicon) -> Self {
        let has_suffixes = lexicon.paradigm.has_suffixes();
        let form_count = if has_suffixes { 192 } else { 8 };
        let slot_count = (lexicon.entries.len() * form_count).clamp(64, MAX_SLOTS);
        let slots = (0..slot_count.next_power_of_two() + PROBE_COUNT).map(|_| OnceLock::new());
        Self {
            slots: slots.collect(),
            simd_level: Level::new(),
        }
    }

    /// Appends `offsets` to `candidates`, except those whose token is cached as a non-match.
    pub fn lookup_tokens<'a>(
        &'a self,
        lexicon: &Lexicon,
        text: &[u8],
        offsets: &[usize],
        candidates: &mut Vec<Candidate<'a, Payload>>,
    ) {
        // The lookups have no data dependency on each other, so their CPU cache misses overlap.
        dispatch!(self.simd_level, simd => for &offset in offsets {
            let window = scan::load_window(simd, text, offset);
            let token_mask = TOKEN_BYTES.compute_mask(simd, window) | window.simd_ge(0x80).to_bitmask();
            let length = token_mask.trailing_ones() as usize;
            let slot = MASKS.get(length).and_then(|mask| {
                let bytes = window.as_slice();
                let read_lane = |index: usize| {
                    word::pack_bytes(&bytes[8 * index..]) & word::pack_bytes(&mask[8 * index..])
                };
                let token = [read_lane(0), read_lane(1), read_lane(2), read_lane(3)];
                self.get_or_insert_slot(token, lexicon, &text[offset..][..length])
            });
            match slot.filter(|slot| slot.excludes_phrase(&text[offset..])) {
                Some(Slot { cached_analysis: None, .. }) => {}
                slot => candidates.push((offset, slot.and_then(|slot| slot.cached_analysis.as_deref()))),
            }
        });
        // A large lexicon's analyses exceed the CPU cache. Prefetching overlaps those misses too.
        if self.slots.len() > MAX_SLOTS / 2 {
            for cached_analysis in candidates.iter().filter_map(|candidate| candidate.1) {
                black_box((
                    cached_analysis.mention.end,
                    cached_analysis.is_context_independent,
                    cached_analysis.payload.load_byte(),
                ));
            }
        }
    }

    #[inline(always)]
    fn get_or_insert_slot(
        &self,
        token: Token,
        lexicon: &Lexicon,
        text: &[u8],
    ) -> Option<&Slot<Payload>> {
        let [a, b, c, d] = token;
        let folded_lanes = a ^ b.rotate_left(21) ^ c.rotate_left(42) ^ d.rotate_left(11);
        let hash = (folded_lanes ^ folded_lanes >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let first_index = (hash >> 40) as usize & (self.slots.len() - PROBE_COUNT - 1);
        for slot in &self.slots[first_index..first_index + PROBE_COUNT] {
            let slot = slot.get_or_init(|| Slot::new(token, lexicon, text));
            let [e, f, g, h] = slot.token;
            if a ^ e | b ^ f | c ^ g | d ^ h == 0 {
                return Some(slot);
            }
        }
        None
    }
}

impl<Payload: CachePayload> Slot<Payload> {
    #[cold]
    fn new(token: Token, lexicon: &Lexicon, text: &[u8]) -> Self {
        // The token starts with an invisible character, which may be inside an earlier word.
        if !word::has_word_at(text, 0) {
            let (phrase_prefix, cached_analysis) = ((0, u32::MAX), None);
            return Self {
                token,
                phrase_prefix,
                cached_analysis,
            };
        }
        let (first_word, mut key) = (Word::read(text, 0, &lexicon.casing), Vec::new());
        first_word.push_key(text, &lexicon.casing, &mut key);
        let next_word_bits = lexicon.get_next_word_bits(&key);
        let matched = lexicon.find_match(text, first_word, &mut key);
        Self {
            token,
            phrase_prefix: (first_word.end as u8, next_word_bits),
            cached_analysis: matched
                .map(|matched| Box::new(CachedAnalysis::new(lexicon, text, first_word, matched))),
        }
    }

    /// Whether no lexicon phrase can extend beyond the token, which is a prefix of `text`.
    #[inline(always)]
    fn excludes_phrase(&self, text: &[u8]) -> bool {
        let (end, next_word_bits) = self.phrase_prefix;
        next_word_bits == 0
            || matches!(text[usize::from(end)..], [b' ', next_byte, ..]
                if next_byte.is_ascii_alphanumeric() && next_word_bits & get_prefix_bit(next_byte) == 0)
    }
}

impl<Payload: CachePayload> CachedAnalysis<Payload> {
    fn new(lexicon: &Lexicon, text: &[u8], first_word: Word, matched: LexiconMatch) -> Self {
        let mut key_buffer = Vec::new();
        let mut mention = lexicon.create_mention(text, first_word, &matched);
        let (patterns, is_context_independent) = lexicon.select_patterns(first_word, &matched);
        let mut default_mention = mention;
        let context_free_patterns = if is_context_independent {
            &patterns[..]
        } else {
            &[]
        };
        let is_flippable = lexicon.apply_context_rules(
            text,
            &mut default_mention,
            &matched,
            context_free_patterns,
            &mut key_buffer,
            0,
        );
        if is_context_independent && is_flippable {
            mention = default_mention;
        }
        let mut swaps = patterns.iter().map(|&(_, swap)| swap);
        let alternative_swap = swaps.find(|&swap| swap != default_mention.swap);
        let alternative_swap = alternative_swap.unwrap_or(default_mention.swap);
        let payload = Payload::compute_payload(lexicon, text, &default_mention, alternative_swap);
        Self {
            mention,
            is_context_independent: is_context_independent && is_flippable,
            payload,
            patterns,
            matched,
        }
    }
}
