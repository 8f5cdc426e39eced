//! The sums of each group, from which its proportions and their intervals are computed.
//!
//! An interval treats clusters as independent samples. A small group has too few clusters for that,
//! so the sums are also kept for smaller sampling units, down to single documents.

use serde::{Deserialize, Serialize};

use super::{DocumentPart, KindCounts};

/// The number of unit sizes: a cluster; 1/4, 1/16 and 1/64 of one; and a document.
pub const LEVEL_COUNT: usize = 5;
/// The number of units of the second smallest size in one cluster.
pub const SUBDIVISION_COUNT: u64 = 64;

/// The male and the female count of each kind of mention, then of the enabled kinds together.
pub type RowCounts = [[u64; 2]; 4];
/// Σm², Σmf and Σf² over units, for each row of [`RowCounts`].
pub type Squares = [[u64; 3]; 4];

/// Adds `terms` to `sums` elementwise. Only a corrupt shard output can cause an overflow.
pub fn add_matrix<const N: usize>(sums: &mut [[u64; N]; 4], terms: &[[u64; N]; 4]) {
    for (sum, term) in sums.as_flattened_mut().iter_mut().zip(terms.as_flattened()) {
        *sum = sum.wrapping_add(*term);
    }
}

/// Returns `counts` followed by the sum of the enabled kinds.
pub fn append_total(counts: KindCounts, enabled_kinds: [bool; 3]) -> RowCounts {
    let sum_gender = |gender: usize| {
        (0..3)
            .map(|kind| counts[kind][gender] * u64::from(enabled_kinds[kind]))
            .sum()
    };
    let total_counts = [sum_gender(0), sum_gender(1)];
    [counts[0], counts[1], counts[2], total_counts]
}

/// The mentions of one group in one sampling unit, or in a contiguous part of one.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Unit {
    /// The cluster's key, and the index of the unit in that cluster.
    key: [u64; 4],
    counts: RowCounts,
}

impl Unit {
    fn compute_squares(&self) -> Squares {
        (self.counts).map(|[male_count, female_count]| {
            [
                male_count * male_count,
                male_count * female_count,
                female_count * female_count,
            ]
        })
    }
}

/// The sums over the units of one size. The first and the last unit may continue in other shards.
#[derive(Clone, Default, Serialize, Deserialize)]
struct UnitSums {
    first: Option<Unit>,
    interior_squares: Squares,
    last: Option<Unit>,
}

impl UnitSums {
    #[inline(always)]
    fn append_unit(&mut self, unit: Unit) {
        match &mut self.last {
            Some(last) if last.key == unit.key => add_matrix(&mut last.counts, &unit.counts),
            Some(last) if self.first.is_some() => {
                add_matrix(&mut self.interior_squares, &last.compute_squares());
                *last = unit;
            }
            last => self.first = last.replace(unit),
        }
    }

    fn append_sums(&mut self, next_sums: &Self) {
        add_matrix(&mut self.interior_squares, &next_sums.interior_squares);
        for unit in [next_sums.first, next_sums.last].into_iter().flatten() {
            self.append_unit(unit);
        }
    }

    fn compute_squares(&self) -> Squares {
        let mut squares = self.interior_squares;
        for unit in [self.first, self.last].into_iter().flatten() {
            add_matrix(&mut squares, &unit.compute_squares());
        }
        squares
    }
}

/// The sums of one group. The field names are keys in shard outputs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct GroupSums {
    /// The number of documents.
    pub document_count: u64,
    /// The number of tokens.
    pub token_count: u64,
    /// The numbers of mentions.
    pub counts: RowCounts,
    levels: [UnitSums; LEVEL_COUNT],
}

impl GroupSums {
    /// Adds the next part of a document, in corpus order.
    pub(super) fn append_part(&mut self, part: &DocumentPart, enabled_kinds: [bool; 3]) {
        self.token_count += part.token_count;
        if part.counts == KindCounts::default() {
            return;
        }
        let counts = append_total(part.counts, enabled_kinds);
        add_matrix(&mut self.counts, &counts);
        let ([source_index, cluster_index, segment_index], subdivision) =
            (part.cluster_key, part.subdivision);
        let unit_indices = [
            0,
            subdivision / 16,
            subdivision / 4,
            subdivision,
            part.document_start,
        ];
        for (level, unit_index) in self.levels.iter_mut().zip(unit_indices) {
            let key = [source_index, cluster_index, segment_index, unit_index];
            level.append_unit(Unit { key, counts });
        }
    }

    /// Adds the sums of the same group in the next shard. No document spans two shards.
    pub fn append_sums(&mut self, next_sums: &Self) {
        self.document_count += next_sums.document_count;
        self.token_count += next_sums.token_count;
        add_matrix(&mut self.counts, &next_sums.counts);
        for (level, next_level) in self.levels.iter_mut().zip(&next_sums.levels) {
            level.append_sums(next_level);
        }
    }

    /// Returns the squares for each unit size, from clusters to documents.
    pub fn compute_squares(&self) -> [Squares; LEVEL_COUNT] {
        self.levels.each_ref().map(UnitSums::compute_squares)
    }
}
