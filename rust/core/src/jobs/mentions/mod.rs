//! Counts the gendered mentions of each document, or of each group of documents.
//!
//! Workers divide their blocks into `DocumentPart`s. The serial stage joins those in corpus order,
//! so the results do not depend on the number of threads, the block size or the shard boundaries.

mod sums;
mod worker;

use std::sync::Arc;

use self::sums::append_total;
pub use self::sums::{GroupSums, LEVEL_COUNT, RowCounts, Squares};
use self::worker::Worker;
use super::association::{ClusterKey, ClusteringConfig};
use super::groups::{GroupCache, GroupIndex};
use crate::io::Stream;
use crate::mentions::PersonScanner;
use crate::text::words::Tokenizer;
use crate::{ProgressHandle, Result};

/// The male and the female count of each [`MentionKind`](crate::mentions::MentionKind).
type KindCounts = [[u64; 2]; 3];

/// The settings of a count.
pub struct MentionCounter {
    /// Finds the mentions.
    pub scanner: Arc<PersonScanner>,
    /// Defines the tokens.
    pub tokenizer: Tokenizer,
    /// Defines the documents and their clusters.
    pub clustering: ClusteringConfig,
    /// Whether each kind of mention is included in the totals.
    pub enabled_kinds: [bool; 3],
    /// The number of workers.
    pub thread_count: usize,
}

/// The counts of a contiguous range of one document, in one block and one cluster.
#[derive(Clone, Copy)]
struct DocumentPart {
    /// The offset or the row index of the document in its input.
    document_start: u64,
    cluster_key: ClusterKey,
    /// The index of the subdivision of its cluster in which the document starts.
    subdivision: u64,
    group_index: usize,
    token_count: u64,
    counts: KindCounts,
}

impl DocumentPart {
    /// Returns the input's index and the document's start, which identify the document.
    fn get_document_key(&self) -> [u64; 2] {
        [self.cluster_key[0], self.document_start]
    }
}

#[derive(Default)]
struct BlockOutput {
    parts: Vec<DocumentPart>,
    /// For each metadata field, its value in each record. Only a [`DocumentJob`] fills it.
    metadata_columns: Vec<Vec<Option<String>>>,
}

/// The state of a count by group. It can process several streams, in corpus order.
pub struct GroupJob {
    counter: MentionCounter,
    groups: Arc<GroupIndex>,
    workers: Vec<(Worker, GroupCache)>,
    sums: Vec<GroupSums>,
    last_document_key: Option<[u64; 2]>,
}

impl GroupJob {
    /// Creates a job with no counts.
    pub fn new(counter: MentionCounter, groups: Arc<GroupIndex>) -> Self {
        let create_worker = |_| (Worker::default(), GroupCache::new(groups.clone()));
        Self {
            workers: (0..counter.thread_count).map(create_worker).collect(),
            counter,
            groups,
            sums: Vec::new(),
            last_document_key: None,
        }
    }

    /// Counts all of `stream`.
    pub fn process_stream(&mut self, stream: &mut Stream, progress: &ProgressHandle) -> Result<()> {
        let (counter, sums, last_document_key) =
            (&self.counter, &mut self.sums, &mut self.last_document_key);
        stream.process_blocks(
            &mut self.workers,
            u64::MAX,
            progress,
            |(worker, groups), records, output: &mut BlockOutput| {
                worker.count_block(
                    counter,
                    records,
                    &mut output.parts,
                    |source_index, metadata| groups.find_group(source_index, metadata),
                )
            },
            |output| {
                for part in output.parts.drain(..) {
                    if part.group_index >= sums.len() {
                        sums.resize_with(part.group_index + 1, GroupSums::default);
                    }
                    let document_key = Some(part.get_document_key());
                    sums[part.group_index].document_count +=
                        u64::from(*last_document_key != document_key);
                    sums[part.group_index].append_part(&part, counter.enabled_kinds);
                    *last_document_key = document_key;
                }
                Ok(())
            },
        )?;
        Ok(())
    }

    /// Returns the name and the sums of each group, in unspecified order.
    pub fn list_groups(&self) -> Vec<(Option<String>, GroupSums)> {
        let sums = (self.sums.iter().cloned()).chain(std::iter::repeat_with(GroupSums::default));
        self.groups.list_names().into_iter().zip(sums).collect()
    }
}

/// The counts of one document.
pub struct DocumentCounts {
    /// The input's index, and the document's offset or row index in it.
    pub key: [u64; 2],
    /// The number of tokens.
    pub token_count: u64,
    /// The numbers of mentions.
    pub counts: RowCounts,
}

/// Consecutive documents.
#[derive(Default)]
pub struct DocumentBatch {
    /// The counts of each document.
    pub documents: Vec<DocumentCounts>,
    /// For each metadata field, its value in each document.
    pub metadata_columns: Vec<Vec<Option<String>>>,
    /// Whether the stream may have more documents.
    pub has_more: bool,
}

/// The state of a count by document.
pub struct DocumentJob {
    counter: MentionCounter,
    workers: Vec<Worker>,
    /// The last document of the previous batch of plain text, which may continue.
    pending_document: Option<DocumentCounts>,
}

impl DocumentJob {
    /// Creates a job with no pending document.
    pub fn new(counter: MentionCounter) -> Self {
        Self {
            workers: (0..counter.thread_count)
                .map(|_| Worker::default())
                .collect(),
            counter,
            pending_document: None,
        }
    }

    /// Counts the documents in about the next `byte_budget` bytes of `stream`.
    pub fn read_batch(
        &mut self,
        stream: &mut Stream,
        byte_budget: u64,
        progress: &ProgressHandle,
    ) -> Result<DocumentBatch> {
        let (counter, field_count) = (&self.counter, stream.config.metadata_fields.len());
        let mut documents = Vec::from_iter(self.pending_document.take());
        let mut metadata_columns = vec![Vec::new(); field_count];
        let has_more = stream.process_blocks(
            &mut self.workers,
            byte_budget,
            progress,
            |worker, records, output: &mut BlockOutput| {
                let columns = &mut output.metadata_columns;
                columns.resize_with(field_count, Vec::new);
                worker.count_block(counter, records, &mut output.parts, |_, metadata| {
                    for (index, column) in columns.iter_mut().enumerate() {
                        let value = metadata.get_value(index);
                        column.push(value.map(|value| String::from_utf8_lossy(value).into_owned()));
                    }
                    Ok(0)
                })
            },
            |output| {
                for part in output.parts.drain(..) {
                    let key = part.get_document_key();
                    let (token_count, counts) = (
                        part.token_count,
                        append_total(part.counts, counter.enabled_kinds),
                    );
                    match documents.last_mut().filter(|last| last.key == key) {
                        Some(last) => {
                            last.token_count += token_count;
                            sums::add_matrix(&mut last.counts, &counts);
                        }
                        None => documents.push(DocumentCounts {
                            key,
                            token_count,
                            counts,
                        }),
                    }
                }
                for (column, values) in metadata_columns
                    .iter_mut()
                    .zip(&mut output.metadata_columns)
                {
                    column.append(values);
                }
                Ok(())
            },
        )?;
        // Only plain text has documents that span blocks, and it has no metadata.
        self.pending_document = documents.pop_if(|_| has_more && field_count == 0);
        Ok(DocumentBatch {
            documents,
            metadata_columns,
            has_more,
        })
    }
}
