//! GloVe's weighted least squares with AdaGrad (Pennington et al. 2014). As in the Stanford
//! implementation, sums of squares start at 1 and bias updates omit the learning rate.
//!
//! `cooccurrence` counts the pairs, `runs` spills them to disk, and `tiles` stores the training data.

pub mod cooccurrence;
mod row_counts;
pub mod runs;
#[cfg(test)]
mod tests;
pub mod tiles;

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*};

use self::tiles::{Pair, TiledDataset};
use super::hogwild::HogwildMatrix;
use super::ids::FixedRecordReader;
use super::sampling::Rng;
use crate::runtime::simd::{CacheLine, compute_dot_product, compute_inverse_sqrt};
use crate::runtime::tasks;
use crate::{ProgressHandle, Result};

const PAIR_LOOKAHEAD: usize = 4;

/// The word or the context parameters of the model.
#[derive(Clone, Copy)]
struct Embeddings<'a> {
    /// Each row is a vector, then its sums of squared updates.
    vectors: HogwildMatrix<'a, CacheLine>,
    /// Each row is a bias, then its sum of squared updates.
    biases: HogwildMatrix<'a, f32>,
}

/// Splits the parameters into word and context embeddings.
fn split_embeddings<'a>(
    vectors: &'a mut [CacheLine],
    biases: &'a mut [f32],
) -> [Embeddings<'a>; 2] {
    let width = 2 * vectors.len() / biases.len();
    let vectors = vectors.split_at_mut(vectors.len() / 2);
    let biases = biases.split_at_mut(biases.len() / 2);
    [(vectors.0, biases.0), (vectors.1, biases.1)].map(|(vectors, biases)| Embeddings {
        vectors: HogwildMatrix::new(vectors, width),
        biases: HogwildMatrix::new(biases, 2),
    })
}

/// The parameters of the model and the optimizer.
pub struct Model<'a> {
    /// The word rows, then the context rows. Each is a vector, then its sums of squared updates.
    pub vectors: &'a mut [CacheLine],
    /// For each row, a bias and its sum of squared updates.
    pub biases: &'a mut [f32],
    /// The learning rate.
    pub learning_rate: f32,
    /// The number of training threads.
    pub thread_count: usize,
}

impl Model<'_> {
    /// Trains on every pair once per direction, in an order determined by `seed`. Returns the mean
    /// loss.
    pub fn train_epoch(
        self,
        dataset: &TiledDataset,
        seed: [u64; 2],
        progress: &ProgressHandle,
    ) -> Result<f64> {
        let embeddings = split_embeddings(self.vectors, self.biases);
        let task_order = Rng::new(&seed).create_permutation(2 * dataset.tiles.len());
        let worker_totals =
            tasks::distribute_tasks(self.thread_count, task_order.len(), |tasks| {
                let (mut reader, mut pairs) =
                    (FixedRecordReader::open(&dataset.path)?, Vec::<Pair>::new());
                let (mut loss, mut step_count) = (0.0, 0);
                while let Some(task_index) = tasks.take_task() {
                    progress.check_cancellation()?;
                    let (tile, direction) = (
                        &dataset.tiles[task_order[task_index] / 2],
                        task_order[task_index] % 2,
                    );
                    reader.read_records(tile.pair_range.clone(), &mut pairs)?;
                    progress.add_progress(pairs.len() as u64);
                    if direction == 1 && tile.blocks[0] == tile.blocks[1] {
                        // A pair of identical words has only one direction.
                        pairs.retain(|pair| pair.indices[0] != pair.indices[1]);
                    }
                    let row_offsets = tile.blocks.map(|block| block * dataset.layout.block_size);
                    let embeddings = [embeddings[direction], embeddings[1 - direction]];
                    loss += dispatch!(Level::new(), simd => {
                        train_tile(simd, embeddings, row_offsets, &pairs, self.learning_rate)
                    });
                    step_count += pairs.len();
                }
                Ok((loss, step_count))
            })?;
        let step_count: usize = worker_totals.iter().map(|total| total.1).sum();
        Ok(worker_totals.iter().map(|total| total.0).sum::<f64>() / step_count.max(1) as f64)
    }
}

/// Applies one update per pair of a tile whose blocks start at `row_offsets`. Returns the loss.
#[inline(always)]
fn train_tile<S: Simd>(
    simd: S,
    embeddings: [Embeddings; 2],
    row_offsets: [usize; 2],
    pairs: &[Pair],
    learning_rate: f32,
) -> f64 {
    let [mut left, mut right] = embeddings;
    let get_rows = |pair: &Pair| {
        (
            row_offsets[0] + usize::from(pair.indices[0]),
            row_offsets[1] + usize::from(pair.indices[1]),
        )
    };
    let width = left.vectors.get_width() / 2;
    let mut loss = 0.0;
    for (index, pair) in pairs.iter().enumerate() {
        if let Some((i, j)) = pairs.get(index + PAIR_LOOKAHEAD).map(get_rows) {
            left.vectors.prefetch_row(i);
            right.vectors.prefetch_row(j);
        }
        let (i, j) = get_rows(pair);
        let (u, u_squares) = left.vectors.get_row_mut(i).split_at_mut(width);
        let (v, v_squares) = right.vectors.get_row_mut(j).split_at_mut(width);
        let biases = [left.biases.get_row_mut(i), right.biases.get_row_mut(j)];
        let error = compute_dot_product(simd, u, v) + (biases[0][0] + biases[1][0] - pair.target);
        let weighted_error = pair.weight * error;
        loss += f64::from(0.5 * weighted_error * error);
        let scale = f32x16::splat(simd, -learning_rate * weighted_error);
        let (u_squares, v_squares) = (&mut u_squares[..width], &mut v_squares[..width]);
        for column in 0..width {
            let (u_step, v_step) = (
                scale * v[column].load_vector(simd),
                scale * u[column].load_vector(simd),
            );
            apply_adagrad(simd, &mut u[column], &mut u_squares[column], u_step);
            apply_adagrad(simd, &mut v[column], &mut v_squares[column], v_step);
        }
        for bias in biases {
            bias[0] -= weighted_error / bias[1].sqrt();
            bias[1] += weighted_error * weighted_error;
        }
    }
    loss
}

#[inline(always)]
fn apply_adagrad<S: Simd>(simd: S, line: &mut CacheLine, squares: &mut CacheLine, step: f32x16<S>) {
    let sums = squares.load_vector(simd);
    line.store_vector(step.mul_add(compute_inverse_sqrt(simd, sums), line.load_vector(simd)));
    squares.store_vector(step.mul_add(step, sums));
}
