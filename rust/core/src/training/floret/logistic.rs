//! One step of negative sampling (Mikolov et al. 2013) on the output layer.

use fearless_simd::{Simd, prelude::*};

use crate::runtime::simd::{CacheLine, compute_dot_product};
use crate::training::hogwild::HogwildMatrix;

const BIN_COUNT: usize = 2048;
const MAX_SCORE: f32 = 8.0;

/// The probability and the loss of a negative sample, for each quantized score.
pub struct LogisticTable(Box<[(f32, f32); BIN_COUNT + 1]>);

impl LogisticTable {
    /// Builds the table.
    pub fn new() -> Self {
        let mut table = Box::new(std::array::from_fn(|bin| {
            let score = (2.0 * bin as f32 / BIN_COUNT as f32 - 1.0) * MAX_SCORE;
            (1.0 / (1.0 + (-score).exp()), score.exp().ln_1p())
        }));
        // A score beyond the range on the correct side has no gradient, so weights stay bounded.
        table[0].0 = 0.0;
        Self(table)
    }

    #[inline(always)]
    fn lookup_score(&self, score: f32) -> (f32, f32) {
        let bin = (score + MAX_SCORE) * (BIN_COUNT as f32 / (2.0 * MAX_SCORE)) + 0.5;
        self.0[(bin as i32).clamp(0, BIN_COUNT as i32) as usize]
    }

    /// Updates `output` for the positive sample `word_ids[0]` and the negative samples `word_ids[1..]`.
    /// Adds the update of `hidden` to `gradient`, and returns the loss.
    #[inline(always)]
    pub fn update_output<S: Simd>(
        &self,
        simd: S,
        mut output: HogwildMatrix<CacheLine>,
        word_ids: &[u32],
        learning_rate: f32,
        hidden: &[CacheLine],
        gradient: &mut [CacheLine],
    ) -> f32 {
        let width = output.get_width();
        let (hidden, gradient) = (&hidden[..width], &mut gradient[..width]);
        let (mut loss, mut sign, mut remaining_ids) = (0.0, -1.0, word_ids);
        // Compute all scores of `batch_ids` before its updates, so that their latencies overlap.
        let mut steps = [0.0; 8];
        while !remaining_ids.is_empty() {
            let batch_ids;
            (batch_ids, remaining_ids) =
                remaining_ids.split_at(remaining_ids.len().min(steps.len()));
            for index in 0..batch_ids.len() {
                let score = compute_dot_product(
                    simd,
                    hidden,
                    output.get_row_mut(batch_ids[index] as usize),
                );
                let (error, word_loss) = self.lookup_score(sign * score);
                (steps[index], sign) = (-sign * learning_rate * error, 1.0);
                loss += word_loss;
            }
            for index in 0..batch_ids.len() {
                let (row, step) = (output.get_row_mut(batch_ids[index] as usize), steps[index]);
                for column in 0..width {
                    let (weights, sum) = (
                        row[column].load_vector(simd),
                        gradient[column].load_vector(simd),
                    );
                    gradient[column].store_vector(weights.mul_add(step, sum));
                    row[column]
                        .store_vector(hidden[column].load_vector(simd).mul_add(step, weights));
                }
            }
        }
        loss
    }
}
