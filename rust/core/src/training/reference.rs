//! Scalar reference operations and assertions for the kernel tests.

use std::path::{Path, PathBuf};

use super::sampling::Rng;
use crate::runtime::simd::{CacheLine, LANES};

pub const WIDTH: usize = 3;
pub const DIM: usize = WIDTH * LANES;

pub fn create_random_rows(
    row_count: usize,
    min_value: f32,
    max_value: f32,
    seed: u64,
) -> Vec<Vec<f32>> {
    let mut rng = Rng::new(&[seed]);
    let mut generate_value =
        || min_value + (max_value - min_value) * rng.next_below(1 << 20) as f32 / (1 << 20) as f32;
    (0..row_count)
        .map(|_| (0..DIM).map(|_| generate_value()).collect())
        .collect()
}

pub fn pack_rows(rows: &[Vec<f32>]) -> Vec<CacheLine> {
    bytemuck::pod_collect_to_vec(&rows.concat())
}

pub fn compute_dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter()
        .zip(right)
        .map(|(left, right)| left * right)
        .sum()
}

pub fn add_scaled(row: &mut [f32], scale: f32, other: &[f32]) {
    row.iter_mut()
        .zip(other)
        .for_each(|(value, other)| *value += scale * other);
}

/// Asserts that the error of `actual` is below `tolerance` times the largest expected update.
pub fn assert_updates_match(
    actual: &[CacheLine],
    expected: &[Vec<f32>],
    initial_rows: &[Vec<f32>],
    tolerance: f32,
) {
    let expected = expected.concat();
    let compute_max_distance = |other: &[f32]| {
        other
            .iter()
            .zip(&expected)
            .map(|(a, b)| (a - b).abs())
            .fold(0.0, f32::max)
    };
    let (error, update_size) = (
        compute_max_distance(bytemuck::cast_slice(actual)),
        compute_max_distance(&initial_rows.concat()),
    );
    assert!(
        update_size > 0.01 && error < tolerance * update_size,
        "error {error} for an update of size {update_size}"
    );
}

pub fn write_ids(directory: &Path, ids: &[u32]) -> PathBuf {
    let bytes: Vec<_> = ids.iter().flat_map(|id| id.to_le_bytes()).collect();
    std::fs::write(directory.join("ids"), bytes).unwrap();
    directory.join("ids")
}
