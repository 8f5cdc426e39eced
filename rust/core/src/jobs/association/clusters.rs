//! Clusters: runs of consecutive documents, which the statistics treat as independent samples.
//!
//! A cluster is identified by offsets or row indices in its input, so every worker and every shard
//! computes the same boundaries.

use bytemuck::{Pod, Zeroable};

use crate::io::block::RecordEnvelope;
use crate::text::chunk::TextChunk;

/// The input's index, the cluster's index in that input, and the segment index in a document longer
/// than `max_document_bytes`.
pub type ClusterKey = [u64; 3];

/// The parameters that group documents into clusters.
#[derive(Debug, Clone, Copy)]
pub struct ClusteringConfig {
    /// Documents that start in the same interval of this many bytes form one cluster.
    pub cluster_bytes: u64,
    /// The number of rows per cluster for tables and batches, whose records have no offset.
    pub cluster_rows: u64,
    /// A longer record is divided into clusters of this size. In plain text, the remainder is
    /// divided into clusters of `cluster_bytes`.
    pub max_document_bytes: u64,
    /// Whether blank lines delimit the documents of plain text. If not, a cluster is a run of
    /// paragraphs, and counts as one document.
    pub has_text_documents: bool,
}

/// Tracks the document that contains the current paragraph of a chunk.
pub struct DocumentPosition<'a> {
    config: ClusteringConfig,
    chunk: &'a TextChunk<'a>,
    /// For a record, the index of its cluster. `None` in plain text.
    record_cluster: Option<u64>,
    /// The offset of the current document or, without documents, of the current paragraph.
    start_offset: u64,
    /// The size of a cluster, in the unit of [`Self::get_document_start`].
    cluster_size: u64,
    cluster_index: u64,
    segment_bytes: u64,
}

impl<'a> DocumentPosition<'a> {
    /// Creates the position at the start of the owned range of `chunk`.
    pub fn new(
        config: ClusteringConfig,
        chunk: &'a TextChunk<'a>,
        envelope: &RecordEnvelope,
    ) -> Self {
        let cluster_size = match envelope {
            RecordEnvelope::Row(..) | RecordEnvelope::Item => config.cluster_rows,
            _ => config.cluster_bytes,
        };
        let is_record = !matches!(envelope, RecordEnvelope::Plain(_));
        let record_cluster = is_record.then(|| chunk.record_id / cluster_size);
        let has_documents = config.has_text_documents || record_cluster.is_some();
        Self {
            config,
            chunk,
            record_cluster,
            start_offset: if has_documents {
                chunk.document_start.unwrap_or(0)
            } else {
                chunk.line_start
            },
            cluster_size,
            cluster_index: 0,
            segment_bytes: if has_documents {
                config.max_document_bytes
            } else {
                config.cluster_bytes
            },
        }
    }

    /// Moves to the paragraph that starts at `offset` in the chunk.
    pub fn start_paragraph(&mut self, offset: usize) {
        // A line split into chunks starts before the context, at the initial `start_offset`.
        let is_start_visible =
            offset > 0 || self.chunk.text[..self.chunk.owned_range.start].contains(&b'\n');
        if self.record_cluster.is_none() && !self.config.has_text_documents && is_start_visible {
            self.start_offset = self.chunk.offset + offset as u64;
        }
        self.cluster_index =
            (self.record_cluster).unwrap_or(self.start_offset / self.config.cluster_bytes);
    }

    /// Handles a blank line that ends at `offset` in the chunk.
    pub fn end_document(&mut self, offset: usize) {
        if self.record_cluster.is_none() {
            self.start_offset = self.chunk.offset + offset as u64;
        }
    }

    /// Returns a value that distinguishes the current document from the others of its cluster.
    pub fn get_document_id(&self) -> u64 {
        match self.record_cluster {
            Some(_) => self.chunk.record_id,
            None if self.config.has_text_documents => self.start_offset,
            None => 0,
        }
    }

    /// Returns the offset or the row index of the current document in its input or, without
    /// documents, the offset of the current paragraph.
    pub fn get_document_start(&self) -> u64 {
        match self.record_cluster {
            Some(_) => self.chunk.record_id,
            None => self.start_offset,
        }
    }

    /// Returns the index of the subdivision of its cluster in which the current document starts.
    pub fn compute_subdivision(&self, subdivision_count: u64) -> u64 {
        self.get_document_start() % self.cluster_size * subdivision_count / self.cluster_size
    }

    /// Returns the cluster of the token at `offset` in the chunk.
    #[inline(always)]
    pub fn get_cluster_key(&self, offset: usize) -> ClusterKey {
        let distance_bytes = (self.chunk.offset + offset as u64).saturating_sub(self.start_offset);
        match (distance_bytes < self.segment_bytes, self.record_cluster) {
            (true, _) => [self.chunk.source_index, self.cluster_index, 0],
            // Text that exceeds `segment_bytes` without a blank line has no document boundaries.
            (false, None) => [
                self.chunk.source_index,
                self.cluster_index,
                distance_bytes / self.config.cluster_bytes,
            ],
            // Later rows may belong to the same cluster, so the segments of a record get keys that
            // no other record has.
            (false, Some(_)) => [
                self.chunk.source_index,
                self.chunk.record_id,
                distance_bytes / self.segment_bytes,
            ],
        }
    }
}

/// The counts of one row, which is a word or a kind of mention, in one cluster.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RowCounts {
    /// The row index.
    pub row: u64,
    /// The occurrences that are part of a mention.
    pub mention_count: u64,
    /// The occurrences that have a nonzero weight.
    pub context_count: u64,
    /// The documents that contain such an occurrence.
    pub document_count: u64,
    /// The ID of the first of those documents.
    pub first_document_id: u64,
    /// The ID of the last of those documents.
    pub last_document_id: u64,
    /// The sum of the male weights.
    pub male_weight: u64,
    /// The sum of the male and the female weights.
    pub total_weight: u64,
}

impl RowCounts {
    /// Returns the counts of one occurrence.
    #[inline(always)]
    pub(super) fn new(
        row: usize,
        document_id: u64,
        male_weight: u32,
        total_weight: u32,
        is_in_mention: bool,
    ) -> Self {
        Self {
            row: row as u64,
            mention_count: is_in_mention.into(),
            context_count: (total_weight > 0).into(),
            document_count: (total_weight > 0).into(),
            first_document_id: document_id,
            last_document_id: document_id,
            male_weight: male_weight.into(),
            total_weight: total_weight.into(),
        }
    }

    /// Adds `next_counts`, the counts of the subsequent text in the same cluster.
    #[inline(always)]
    fn append_counts(&mut self, next_counts: Self) {
        if next_counts.document_count > 0 {
            if self.document_count == 0 {
                self.first_document_id = next_counts.first_document_id;
            }
            let shares_document = (self.document_count > 0)
                & (self.last_document_id == next_counts.first_document_id);
            self.document_count += next_counts.document_count - u64::from(shares_document);
            self.last_document_id = next_counts.last_document_id;
        }
        self.mention_count += next_counts.mention_count;
        self.context_count += next_counts.context_count;
        self.male_weight += next_counts.male_weight;
        self.total_weight += next_counts.total_weight;
    }
}

/// The counts of one cluster, or of a contiguous part of one.
pub struct ClusterCounts {
    /// The cluster's key.
    pub key: ClusterKey,
    /// The rows that occur in it, each once.
    pub rows: Vec<RowCounts>,
}

/// Sums counts by row, for one cluster at a time.
pub struct ClusterBuilder {
    key: ClusterKey,
    rows: Vec<RowCounts>,
    /// For each row, its index in `rows`. Stale values are detected by comparing the row.
    row_indices: Vec<u32>,
}

impl ClusterBuilder {
    pub fn new(row_count: usize) -> Self {
        Self {
            key: ClusterKey::default(),
            rows: Vec::new(),
            row_indices: vec![0; row_count],
        }
    }

    /// Adds `counts` to the cluster `key`. If that starts a new cluster, returns the previous one.
    #[inline(always)]
    pub fn add_counts(&mut self, key: ClusterKey, counts: RowCounts) -> Option<ClusterCounts> {
        let is_same_cluster =
            (key[0] == self.key[0]) & (key[1] == self.key[1]) & (key[2] == self.key[2]);
        let mut previous_cluster = None;
        if !is_same_cluster {
            previous_cluster = self.take_cluster();
            self.key = key;
        }
        let index = &mut self.row_indices[counts.row as usize];
        match self
            .rows
            .get_mut(*index as usize)
            .filter(|row_counts| row_counts.row == counts.row)
        {
            Some(existing_counts) => existing_counts.append_counts(counts),
            None => {
                *index = self.rows.len() as u32;
                self.rows.push(counts);
            }
        }
        previous_cluster
    }

    /// Removes and returns the current cluster, unless it is empty.
    #[inline(never)]
    pub fn take_cluster(&mut self) -> Option<ClusterCounts> {
        let capacity = self.rows.len();
        let rows = std::mem::replace(&mut self.rows, Vec::with_capacity(capacity));
        (!rows.is_empty()).then_some(ClusterCounts {
            key: self.key,
            rows,
        })
    }
}
