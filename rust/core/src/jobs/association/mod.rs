//! Counts the gendered mentions around each word, by cluster of documents.
//!
//! `weights` computes each token's male and total context weight. `clusters` sums them for one
//! cluster, and `totals` accumulates complete clusters. All sums are integers, so they do not depend
//! on the number of threads, the block size or the shard boundaries.

mod clusters;
mod examples;
mod totals;
mod weights;

use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use self::clusters::ClusterBuilder;
pub use self::clusters::ClusteringConfig;
pub use self::clusters::DocumentPosition;
pub use self::clusters::{ClusterCounts, ClusterKey, RowCounts};
pub use self::examples::ExampleCollector;
pub use self::totals::{BUCKET_COUNT, ClusterAccumulator, Totals};
use self::totals::{BucketSums, RowSums};
use self::weights::ContextWeights;
pub use self::weights::{KERNEL_SCALE, WEIGHT_SCALE};
use super::groups::{GroupCache, GroupIndex};
use super::ids::{UNKNOWN_ID, WordEncoder};
use crate::io::block::RecordEnvelope;
use crate::io::{Sink, Stream};
use crate::mentions::{Gender, PersonMention, PersonScanner};
use crate::runtime::random::mix_bits;
use crate::text::chars;
use crate::text::chunk::TextChunk;
use crate::text::records::RecordFinder;
use crate::text::sentences::Splitter;
use crate::{ProgressHandle, Result};

/// The rows before the first word: one per [`MentionKind`](crate::mentions::MentionKind), then one
/// for the enabled kinds together. In these rows, each mention has a weight of 1.
pub const MENTION_ROW_COUNT: usize = 4;

/// The settings of an [`AssociationJob`].
pub struct AssociationConfig {
    /// For each kind of mention, its weight at each distance from 1, in units of
    /// 1 / [`KERNEL_SCALE`]. An empty kernel disables the kind.
    pub kernels: [Vec<u32>; 3],
    /// The parameters that group documents into clusters.
    pub clustering: ClusteringConfig,
    /// The probability that a paragraph is written to the text sample.
    pub sample_rate: f64,
    /// Detects the line breaks that end a paragraph, so that hard-wrapped lines are joined.
    pub splitter: Splitter,
    /// Must already contain every group. The rows of the words are repeated for each group.
    pub groups: Arc<GroupIndex>,
    /// Receives each occurrence of a word that has context weight.
    pub examples: Option<Arc<ExampleCollector>>,
}

/// The output of one block. Its first and last cluster may continue in the adjacent blocks.
#[derive(Default)]
struct BlockOutput {
    boundary_clusters: Vec<ClusterCounts>,
    sample: Vec<u8>,
}

/// The state that all workers share.
struct SharedState {
    scanner: Arc<PersonScanner>,
    config: AssociationConfig,
    buckets: Arc<BucketSums>,
    word_count: usize,
}

struct Worker {
    encoder: WordEncoder,
    weights: ContextWeights,
    cluster_builder: ClusterBuilder,
    sums: RowSums,
    groups: GroupCache,
    /// The row of the first word in the group of the current record.
    first_word_row: usize,
}

/// The state of an association count. It can process several streams, in corpus order.
pub struct AssociationJob {
    shared: SharedState,
    workers: Vec<Worker>,
    accumulator: ClusterAccumulator,
}

impl AssociationJob {
    /// Creates a job for the `word_count` words of `encoder`.
    pub fn new(
        scanner: Arc<PersonScanner>,
        encoder: &WordEncoder,
        word_count: usize,
        config: AssociationConfig,
        thread_count: usize,
    ) -> Self {
        let row_count = MENTION_ROW_COUNT + word_count * config.groups.list_names().len();
        let accumulator = ClusterAccumulator::new(row_count);
        let create_worker = |_| Worker {
            encoder: encoder.clone(),
            weights: ContextWeights::new(&config.kernels),
            cluster_builder: ClusterBuilder::new(row_count),
            sums: RowSums::new(row_count),
            groups: GroupCache::new(config.groups.clone()),
            first_word_row: MENTION_ROW_COUNT,
        };
        Self {
            workers: (0..thread_count).map(create_worker).collect(),
            shared: SharedState {
                scanner,
                config,
                buckets: accumulator.get_buckets(),
                word_count,
            },
            accumulator,
        }
    }

    /// Counts all of `stream`, and writes the sampled paragraphs to `sample`.
    pub fn process_stream(
        &mut self,
        stream: &mut Stream,
        sample: &mut Sink,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let Self {
            shared,
            workers,
            accumulator,
        } = self;
        stream.process_blocks(
            workers,
            u64::MAX,
            progress,
            |worker, records, output: &mut BlockOutput| {
                output.sample.clear();
                let mut mentions = Vec::new();
                records.for_each_with_metadata(|chunks, metadata, envelope| {
                    chunks.iter().try_for_each(|chunk| {
                        let group_index = worker.groups.find_group(chunk.source_index, metadata)?;
                        worker.first_word_row = MENTION_ROW_COUNT + group_index * shared.word_count;
                        shared.scanner.find_mentions(chunk.text, &mut mentions);
                        worker.count_chunk(shared, chunk, &envelope, &mentions, output)
                    })
                })?;
                output
                    .boundary_clusters
                    .extend(worker.cluster_builder.take_cluster());
                Ok(())
            },
            |output| {
                for cluster in output.boundary_clusters.drain(..) {
                    accumulator.add_partial_cluster(cluster);
                }
                sample.write_bytes(&output.sample)
            },
        )?;
        Ok(())
    }

    /// Returns the totals of all clusters except the first and the last, and those two clusters,
    /// which may continue in other shards.
    pub fn finish(mut self) -> (Totals, Vec<ClusterCounts>) {
        let boundary_clusters = self.accumulator.take_boundary_clusters();
        let worker_sums = self.workers.into_iter().map(|worker| worker.sums);
        (self.accumulator.finish(worker_sums), boundary_clusters)
    }
}

impl Worker {
    fn count_chunk(
        &mut self,
        shared: &SharedState,
        chunk: &TextChunk,
        envelope: &RecordEnvelope,
        mut mentions: &[PersonMention],
        output: &mut BlockOutput,
    ) -> Result<()> {
        let config = &shared.config;
        let mut position = DocumentPosition::new(config.clustering, chunk, envelope);
        let mut paragraphs = Vec::new();
        RecordFinder::new(&config.splitter, chunk.text)
            .for_each_record(chunk.owned_range.clone(), |span| paragraphs.push(span));
        for span in paragraphs {
            let mut take_mentions_before = |end_offset: usize| {
                let mention_count = mentions
                    .iter()
                    .take_while(|mention| mention.span.start < end_offset)
                    .count();
                mentions.split_off(..mention_count).unwrap_or_default()
            };
            take_mentions_before(span.start);
            let paragraph_mentions = take_mentions_before(span.end);
            let owned_range =
                span.start.max(chunk.owned_range.start)..span.end.min(chunk.owned_range.end);
            position.start_paragraph(span.start);
            if chars::is_blank(&chunk.text[span.clone()]) {
                position.end_document(span.end);
                continue;
            }
            append_to_sample(
                &chunk.text[owned_range],
                config.sample_rate,
                &mut output.sample,
            );
            if !paragraph_mentions.is_empty() {
                self.count_paragraph(shared, chunk, span, paragraph_mentions, &position, output)?;
            }
        }
        Ok(())
    }

    fn count_paragraph(
        &mut self,
        shared: &SharedState,
        chunk: &TextChunk,
        span: Range<usize>,
        mentions: &[PersonMention],
        position: &DocumentPosition,
        output: &mut BlockOutput,
    ) -> Result<()> {
        let Self {
            encoder,
            weights,
            cluster_builder,
            sums,
            first_word_row,
            ..
        } = self;
        let is_enabled =
            |mention: &PersonMention| !shared.config.kernels[mention.kind as usize].is_empty();
        weights.clear();
        encoder.for_each_token(&chunk.text[span.clone()], |id, offset| {
            weights.push_token(id, span.start + offset);
        })?;
        weights.add_mentions(mentions);

        let mut add_counts = |offset: usize, counts: RowCounts| {
            if let Some(complete_cluster) =
                cluster_builder.add_counts(position.get_cluster_key(offset), counts)
            {
                match output.boundary_clusters.is_empty() {
                    true => output.boundary_clusters.push(complete_cluster),
                    false => sums.add_cluster(&complete_cluster, &shared.buckets),
                }
            }
        };
        let document_id = position.get_document_id();
        let mut sentences = Vec::new();
        for token in weights
            .iter_tokens()
            .filter(|token| chunk.owned_range.contains(&token.offset))
        {
            for mention in &mentions[token.mention_range.clone()] {
                let male_weight = WEIGHT_SCALE * u32::from(mention.gender == Gender::Male);
                let rows = [mention.kind as usize, MENTION_ROW_COUNT - 1];
                for &row in &rows[..1 + usize::from(is_enabled(mention))] {
                    add_counts(
                        token.offset,
                        RowCounts::new(row, document_id, male_weight, WEIGHT_SCALE, true),
                    );
                }
            }
            if token.id != UNKNOWN_ID && (token.total_weight > 0 || token.is_in_mention) {
                if let Some(examples) = &shared.config.examples {
                    let [source_index, cluster_index, _] = position.get_cluster_key(token.offset);
                    let document_hash = [source_index, cluster_index, document_id]
                        .into_iter()
                        .fold(1, |hash, component| mix_bits(hash ^ component));
                    let find_sentence = || {
                        if sentences.is_empty() {
                            shared.config.splitter.for_each_sentence(
                                &chunk.text[span.clone()],
                                |range| {
                                    sentences
                                        .push(span.start + range.start..span.start + range.end);
                                },
                            );
                        }
                        let index = sentences.partition_point(|range| range.end <= token.offset);
                        sentences
                            .get(index)
                            .filter(|range| range.start <= token.offset)
                            .cloned()
                    };
                    let enabled_mentions = mentions.iter().filter(|mention| is_enabled(mention));
                    examples.add_candidate(
                        chunk,
                        &token,
                        document_hash,
                        enabled_mentions,
                        find_sentence,
                    );
                }
                let row = *first_word_row + token.id as usize;
                let counts = RowCounts::new(
                    row,
                    document_id,
                    token.male_weight,
                    token.total_weight,
                    token.is_in_mention,
                );
                add_counts(token.offset, counts);
            }
        }
        Ok(())
    }
}

/// Appends `paragraph` to `sample` as one line, if its hash selects it at `sample_rate`.
fn append_to_sample(paragraph: &[u8], sample_rate: f64, sample: &mut Vec<u8>) {
    let paragraph = paragraph.trim_ascii();
    if sample_rate >= 1.0
        || sample_rate > 0.0 && (xxh3_64(paragraph) as f64) < sample_rate * u64::MAX as f64
    {
        sample.extend(paragraph.iter().map(|&byte| {
            if matches!(byte, b'\n' | b'\r') {
                b' '
            } else {
                byte
            }
        }));
        sample.push(b'\n');
    }
}
