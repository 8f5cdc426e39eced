//! GloVe's training data on disk. A tile contains the pairs between two blocks of words.
//!
//! The rows of a tile fit in the CPU cache. The pairs of a tile and the tiles of an epoch are
//! shuffled. Each pair is stored once and trained in both directions.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};

use super::cooccurrence::{BlockLayout, CooccurrenceCounter, WEIGHT_SCALE};
use super::row_counts::{BlockSink, RowCounts};
use crate::error::WithPath;
use crate::training::sampling::Rng;
use crate::{ProgressHandle, Result};

/// The number of buffered pairs at which a thread flushes its tiles.
const MAX_PENDING_PAIRS: usize = 1 << 19;

/// One training example: a pair of co-occurring words.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    /// The index of each word in its block.
    pub indices: [u16; 2],
    /// The logarithm of the co-occurrence count.
    pub target: f32,
    /// The weight of the squared error.
    pub weight: f32,
}

/// Some or all of the pairs between two blocks.
#[derive(Debug, Clone)]
pub struct Tile {
    /// The block indices.
    pub blocks: [usize; 2],
    /// The index range of the pairs in the file.
    pub pair_range: Range<u64>,
}

/// GloVe's weight of a count x: `min(1, (x / x_max) ^ alpha)` (Pennington et al. 2014, equation 9).
#[derive(Debug, Clone, Copy)]
pub struct Weighting {
    /// The count at which the weight reaches 1.
    pub x_max: f32,
    /// The exponent.
    pub alpha: f32,
}

/// The training data.
pub struct TiledDataset {
    /// The file of pairs.
    pub path: PathBuf,
    /// The mapping from words to rows.
    pub layout: BlockLayout,
    /// The index of the file.
    pub tiles: Vec<Tile>,
    /// The number of pairs in the file.
    pub pair_count: u64,
    /// The total loss of the pairs when all parameters are 0.
    pub untrained_loss: f64,
}

impl TiledDataset {
    /// Writes the counts of `counter` to `path`.
    pub fn build(
        counter: CooccurrenceCounter,
        weighting: Weighting,
        seed: u64,
        path: PathBuf,
        progress: &ProgressHandle,
    ) -> Result<Self> {
        let layout = counter.layout;
        let file = File::create(&path).with_path(&path)?;
        let output = Mutex::new((
            Self {
                path,
                layout,
                tiles: Vec::new(),
                pair_count: 0,
                untrained_loss: 0.0,
            },
            file,
        ));
        let open_sink = |block_index: usize| {
            Ok(TileWriter {
                output: &output,
                block_size: layout.block_size as u32,
                weighting,
                rng: Rng::new(&[seed, block_index as u64]),
                block_index,
                row_index: 0,
                tiles: vec![Vec::new(); block_index + 1],
                pending_pair_count: 0,
            })
        };
        counter.finish(open_sink, progress)?;
        Ok(output
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .0)
    }
}

/// Partitions the rows of one block into tiles.
struct TileWriter<'a> {
    output: &'a Mutex<(TiledDataset, File)>,
    block_size: u32,
    weighting: Weighting,
    rng: Rng,
    block_index: usize,
    row_index: usize,
    tiles: Vec<Vec<Pair>>,
    pending_pair_count: usize,
}

impl TileWriter<'_> {
    fn flush_tiles(&mut self) -> Result<()> {
        let mut pairs = Vec::with_capacity(std::mem::take(&mut self.pending_pair_count));
        let mut tile_lengths = Vec::new();
        for (column_block, tile) in self
            .tiles
            .iter_mut()
            .enumerate()
            .filter(|(_, tile)| !tile.is_empty())
        {
            self.rng.shuffle(tile);
            tile_lengths.push(([self.block_index, column_block], tile.len() as u64));
            pairs.append(tile);
        }
        let compute_loss = |pair: &Pair| f64::from(0.5 * pair.weight * pair.target * pair.target);
        let loss: f64 = pairs.iter().map(compute_loss).sum();
        let (dataset, file) = &mut *self.output.lock().unwrap_or_else(PoisonError::into_inner);
        for (blocks, pair_count) in tile_lengths {
            let pair_range = dataset.pair_count..dataset.pair_count + pair_count;
            dataset.tiles.push(Tile { blocks, pair_range });
            dataset.pair_count += pair_count;
        }
        dataset.untrained_loss += loss;
        file.write_all(bytemuck::cast_slice(&pairs))
            .with_path(&dataset.path)
    }
}

impl BlockSink for TileWriter<'_> {
    fn write_row(&mut self, counts: &mut RowCounts) -> Result<()> {
        let (alpha, log_x_max) = (self.weighting.alpha, self.weighting.x_max.ln());
        for (column, count) in counts.drain() {
            let target = ((count as f64 / WEIGHT_SCALE as f64) as f32).ln();
            self.tiles[(column / self.block_size) as usize].push(Pair {
                indices: [self.row_index as u16, (column % self.block_size) as u16],
                target,
                weight: (alpha * (target - log_x_max).min(0.0)).exp(),
            });
            self.pending_pair_count += 1;
        }
        self.row_index += 1;
        if self.pending_pair_count >= MAX_PENDING_PAIRS {
            self.flush_tiles()?;
        }
        Ok(())
    }

    fn flush_block(mut self) -> Result<()> {
        self.flush_tiles()
    }
}
