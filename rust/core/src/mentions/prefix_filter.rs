//! A SIMD test of the first bytes of every word in a window, based on Hyperscan's Teddy algorithm.
//!
//! The lexicon words are distributed among eight buckets. For each of the first bytes, a table maps
//! the byte's low five bits, which ignore ASCII case, to the buckets that have a word with that
//! byte. An offset passes if one bucket accepts all of its bytes.

use std::collections::BTreeMap;

use fearless_simd::{Simd, prelude::*, u8x16, u8x64};

use crate::text::scan::WINDOW_SIZE;

const PREFIX_LENGTH: usize = 4;
const BUCKET_COUNT: usize = 8;
/// The maximum number of buckets during construction, which takes quadratic time per merge.
const MAX_UNMERGED_COUNT: usize = 64;

/// For each index in the prefix, the set of accepted five-bit values.
type Bucket = [u32; PREFIX_LENGTH];

fn compute_union(a: Bucket, b: Bucket) -> Bucket {
    std::array::from_fn(|index| a[index] | b[index])
}

fn count_prefixes(bucket: Bucket) -> i32 {
    bucket.iter().map(|set| set.count_ones() as i32).product()
}

/// Merges the two buckets whose union accepts the fewest additional prefixes.
fn merge_closest_buckets(buckets: &mut Vec<Bucket>) {
    let prefix_counts: Vec<_> = buckets.iter().copied().map(count_prefixes).collect();
    let pairs = (0..buckets.len()).flat_map(|second_index| {
        (0..second_index).map(move |first_index| (first_index, second_index))
    });
    let closest_pair = pairs.min_by_key(|&(first_index, second_index)| {
        count_prefixes(compute_union(buckets[first_index], buckets[second_index]))
            - prefix_counts[first_index]
            - prefix_counts[second_index]
    });
    if let Some((first_index, second_index)) = closest_pair {
        buckets[first_index] = compute_union(buckets[first_index], buckets[second_index]);
        buckets.swap_remove(second_index);
    }
}

/// Accepts every offset at which one of a set of words starts, with some false positives.
pub struct PrefixFilter {
    tables: [[u8; 32]; PREFIX_LENGTH],
}

impl PrefixFilter {
    pub fn new<'a>(words: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut groups = BTreeMap::<_, Bucket>::new();
        for word in words {
            let bucket: Bucket = std::array::from_fn(|index| {
                word.get(index).map_or(u32::MAX, |byte| 1 << (byte & 31))
            });
            let group = groups.entry((bucket[0], bucket[1])).or_default();
            *group = compute_union(*group, bucket);
        }
        let mut buckets = Vec::new();
        for group in groups.into_values() {
            buckets.push(group);
            if buckets.len() > MAX_UNMERGED_COUNT {
                merge_closest_buckets(&mut buckets);
            }
        }
        while buckets.len() > BUCKET_COUNT {
            merge_closest_buckets(&mut buckets);
        }
        let get_entry = |index: usize, value: usize| {
            (buckets.iter()).fold(0, |entry, bucket| {
                entry << 1 | (bucket[index] >> value & 1) as u8
            })
        };
        Self {
            tables: std::array::from_fn(|index| {
                std::array::from_fn(|value| get_entry(index, value))
            }),
        }
    }

    /// Returns a bit for each of the first [`WINDOW`] offsets of `bytes` that passes.
    #[inline(always)]
    pub fn compute_mask<S: Simd>(&self, simd: S, bytes: &[u8; WINDOW_SIZE + 8]) -> u64 {
        let mut buckets = u8x64::splat(simd, u8::MAX);
        for (index, table) in self.tables.iter().enumerate() {
            let window = u8x64::from_slice(simd, &bytes[index..index + WINDOW_SIZE]);
            let low_table = u8x64::block_splat(u8x16::from_slice(simd, &table[..16]));
            let high_table = u8x64::block_splat(u8x16::from_slice(simd, &table[16..]));
            buckets &= (window & 16).simd_eq(0).select(
                low_table.swizzle_dyn_within_blocks(window & 15),
                high_table.swizzle_dyn_within_blocks(window & 15),
            );
        }
        !buckets.simd_eq(0).to_bitmask()
    }
}
