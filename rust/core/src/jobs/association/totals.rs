//! Sums over complete clusters.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use super::clusters::{ClusterBuilder, ClusterCounts, RowCounts};
use super::{MENTION_ROW_COUNT, WEIGHT_SCALE};
use crate::runtime::parallel::lock_mutex;
use crate::runtime::random::mix_bits;

/// The number of buckets that clusters are hashed into, for estimating covariances between words.
pub const BUCKET_COUNT: usize = 64;

/// For each bucket, the male and the total weight of each row that occurs in it.
pub struct BucketSums([Mutex<HashMap<u32, [u64; 2]>>; BUCKET_COUNT]);

/// For each row: the mention, context and document counts, then Σm², Σmt and Σt² over clusters,
/// where m is a cluster's male weight and t its total weight.
pub struct RowSums(Vec<[u64; 6]>);

impl RowSums {
    pub fn new(row_count: usize) -> Self {
        Self(vec![[0; 6]; row_count])
    }

    /// Adds a complete cluster to these sums and to its bucket.
    pub fn add_cluster(&mut self, cluster: &ClusterCounts, buckets: &BucketSums) {
        for counts in &cluster.rows {
            let [male_weight, total_weight] = discount_repetition(counts);
            let terms = [
                counts.mention_count,
                counts.context_count,
                counts.document_count,
                male_weight.saturating_mul(male_weight),
                male_weight.saturating_mul(total_weight),
                total_weight.saturating_mul(total_weight),
            ];
            add_saturating(&mut self.0[counts.row as usize], terms);
        }
        let hash = cluster
            .key
            .iter()
            .fold(0, |hash, &component| mix_bits(hash ^ component));
        let mut bucket = lock_mutex(&buckets.0[hash as usize % BUCKET_COUNT]);
        for counts in cluster.rows.iter().filter(|counts| counts.total_weight > 0) {
            add_saturating(
                bucket.entry(counts.row as u32).or_default(),
                discount_repetition(counts),
            );
        }
    }
}

/// Returns the male and the total weight of a word in one cluster, divided by 1 + ρt.
///
/// Contexts in one cluster are correlated, so each additional one carries less information. This
/// is the generalized least squares weight for an intra-cluster correlation of about ρ. The rows
/// of mentions are plain counts.
#[inline(always)]
fn discount_repetition(counts: &RowCounts) -> [u64; 2] {
    const CORRELATION: f64 = 0.3;
    if counts.row < MENTION_ROW_COUNT as u64 {
        return [counts.male_weight, counts.total_weight];
    }
    let discount_factor =
        1.0 / (1.0 + CORRELATION * counts.total_weight as f64 / f64::from(WEIGHT_SCALE));
    [counts.male_weight, counts.total_weight]
        .map(|weight| (weight as f64 * discount_factor + 0.5) as u64)
}

/// Saturating addition of nonnegative terms is associative, so the order of clusters has no effect.
#[inline(always)]
fn add_saturating<const N: usize>(sums: &mut [u64; N], terms: [u64; N]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = sum.saturating_add(term);
    }
}

/// The result of a count.
pub struct Totals {
    /// The six sums of each row: mentions, contexts, documents, Σm², Σmt and Σt².
    pub row_sums: Vec<[u64; 6]>,
    /// The nonzero bucket sums, in unspecified order: `row * BUCKET_COUNT + bucket`, Σm and Σt.
    pub bucket_sums: Vec<[u64; 3]>,
}

/// Joins partial clusters, which must be added in corpus order, and sums the complete clusters.
pub struct ClusterAccumulator {
    first_cluster: Option<ClusterCounts>,
    current_cluster: ClusterBuilder,
    sums: RowSums,
    buckets: Arc<BucketSums>,
}

impl ClusterAccumulator {
    /// Creates an accumulator for row indices below `row_count`.
    pub fn new(row_count: usize) -> Self {
        Self {
            first_cluster: None,
            current_cluster: ClusterBuilder::new(row_count),
            sums: RowSums::new(row_count),
            buckets: Arc::new(BucketSums(std::array::from_fn(|_| Mutex::default()))),
        }
    }

    pub(super) fn get_buckets(&self) -> Arc<BucketSums> {
        self.buckets.clone()
    }

    /// Adds the next partial cluster.
    pub fn add_partial_cluster(&mut self, partial_cluster: ClusterCounts) {
        for counts in partial_cluster.rows {
            match self.current_cluster.add_counts(partial_cluster.key, counts) {
                Some(complete_cluster) if self.first_cluster.is_some() => {
                    self.sums.add_cluster(&complete_cluster, &self.buckets)
                }
                Some(complete_cluster) => self.first_cluster = Some(complete_cluster),
                None => {}
            }
        }
    }

    /// Removes and returns the first and the last cluster.
    pub(super) fn take_boundary_clusters(&mut self) -> Vec<ClusterCounts> {
        [
            self.first_cluster.take(),
            self.current_cluster.take_cluster(),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Returns the totals of all clusters that were added, and of `other_sums`.
    pub fn finish(mut self, other_sums: impl IntoIterator<Item = RowSums>) -> Totals {
        for cluster in self.take_boundary_clusters() {
            self.sums.add_cluster(&cluster, &self.buckets);
        }
        let mut row_sums = self.sums.0;
        for worker_sums in other_sums {
            row_sums
                .iter_mut()
                .zip(worker_sums.0)
                .for_each(|(sums, terms)| add_saturating(sums, terms));
        }
        let entry_count = self
            .buckets
            .0
            .iter()
            .map(|bucket| lock_mutex(bucket).len())
            .sum();
        let mut bucket_sums = Vec::with_capacity(entry_count);
        for (bucket_index, bucket) in self.buckets.0.iter().enumerate() {
            bucket_sums.extend(std::mem::take(&mut *lock_mutex(bucket)).into_iter().map(
                |(row, [male_weight, total_weight])| {
                    [
                        (row as usize * BUCKET_COUNT + bucket_index) as u64,
                        male_weight,
                        total_weight,
                    ]
                },
            ));
        }
        Totals {
            row_sums,
            bucket_sums,
        }
    }
}
