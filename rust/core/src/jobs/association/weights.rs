//! The context weights of the tokens of one paragraph.

use std::ops::Range;

use crate::mentions::{Gender, PersonMention};

/// The integer that represents 1 in the kernel.
pub const KERNEL_SCALE: u32 = 1 << 12;
/// The integer that represents 1 in a token's weights, and in their sums.
pub const WEIGHT_SCALE: u32 = 1 << 8;

const OUTSIDE_MENTION: u32 = u32::MAX;
const INSIDE_MENTION: u32 = u32::MAX - 1;

/// A token with its weights, in units of 1 / [`WEIGHT_SCALE`]. `total_weight` is at most 1.
pub struct WeightedToken {
    pub id: u32,
    pub offset: usize,
    pub male_weight: u32,
    pub total_weight: u32,
    pub is_in_mention: bool,
    /// The indices of the mention that starts in this token, and of the later ones in its tokens.
    pub mention_range: Range<usize>,
}

/// Reusable buffers, with one element per token.
#[derive(Default)]
pub struct ContextWeights {
    /// For each kind of mention, the weights of the tokens to its left and to its right.
    kernels: [[Vec<u32>; 2]; 3],
    token_ids: Vec<u32>,
    token_offsets: Vec<usize>,
    /// For the first token of a mention, an index in `mention_ranges`; else `INSIDE_MENTION` or
    /// `OUTSIDE_MENTION`.
    mention_indices: Vec<u32>,
    /// The runs of mentions that share a token, as in "father-son".
    mention_ranges: Vec<Range<usize>>,
    /// The kernel sums of each gender.
    kernel_sums: [Vec<u32>; 2],
}

impl ContextWeights {
    pub fn new(kernels: &[Vec<u32>; 3]) -> Self {
        let mirror_kernel =
            |kernel: &Vec<u32>| [kernel.iter().rev().copied().collect(), kernel.clone()];
        Self {
            kernels: kernels.each_ref().map(mirror_kernel),
            ..Self::default()
        }
    }

    /// Starts a new paragraph.
    pub fn clear(&mut self) {
        self.token_ids.clear();
        self.token_offsets.clear();
    }

    /// Appends a token. Offsets must increase.
    #[inline(always)]
    pub fn push_token(&mut self, id: u32, offset: usize) {
        self.token_ids.push(id);
        self.token_offsets.push(offset);
    }

    /// Adds the kernel on both sides of each mention. The tokens of a mention receive no
    /// weight from that mention. Of several mentions in one token, only the first has a kernel.
    pub fn add_mentions(&mut self, mentions: &[PersonMention]) {
        let token_count = self.token_ids.len();
        self.mention_ranges.clear();
        self.mention_indices.clear();
        self.mention_indices.resize(token_count, OUTSIDE_MENTION);
        for kernel_sums in &mut self.kernel_sums {
            kernel_sums.clear();
            kernel_sums.resize(token_count, 0);
        }
        for (index, mention) in mentions.iter().enumerate() {
            let start_index = self
                .token_offsets
                .partition_point(|&offset| offset <= mention.span.start)
                .saturating_sub(1);
            let end_index = self
                .token_offsets
                .partition_point(|&offset| offset < mention.span.end);
            if start_index >= end_index || self.mention_indices[start_index] != OUTSIDE_MENTION {
                if let Some(range) = self.mention_ranges.last_mut() {
                    range.end = index + 1;
                }
                continue;
            }
            self.mention_indices[start_index..end_index].fill(INSIDE_MENTION);
            self.mention_indices[start_index] = self.mention_ranges.len() as u32;
            self.mention_ranges.push(index..index + 1);
            let [left_kernel, right_kernel] = &self.kernels[mention.kind as usize];
            let kernel_sums = &mut self.kernel_sums[mention.gender as usize];
            let left_count = start_index.min(left_kernel.len());
            add_elementwise(
                &mut kernel_sums[start_index - left_count..start_index],
                &left_kernel[left_kernel.len() - left_count..],
            );
            add_elementwise(&mut kernel_sums[end_index..], right_kernel);
        }
    }

    /// Returns the tokens, with both weights divided by the larger of 1 and their sum.
    #[inline(always)]
    pub fn iter_tokens(&self) -> impl Iterator<Item = WeightedToken> {
        (0..self.token_ids.len()).map(|index| {
            let male_weight = self.kernel_sums[Gender::Male as usize][index];
            let total_weight = male_weight + self.kernel_sums[Gender::Female as usize][index];
            let divisor = total_weight.max(KERNEL_SCALE);
            let normalize_weight = |sum: u32| (sum * WEIGHT_SCALE + divisor / 2) / divisor;
            let mention_index = self.mention_indices[index];
            WeightedToken {
                id: self.token_ids[index],
                offset: self.token_offsets[index],
                male_weight: normalize_weight(male_weight),
                total_weight: normalize_weight(total_weight),
                is_in_mention: mention_index != OUTSIDE_MENTION,
                mention_range: (self.mention_ranges.get(mention_index as usize).cloned())
                    .unwrap_or_default(),
            }
        })
    }
}

fn add_elementwise(sums: &mut [u32], terms: &[u32]) {
    sums.iter_mut()
        .zip(terms)
        .for_each(|(sum, term)| *sum += term);
}
