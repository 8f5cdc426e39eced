//! Compares the GloVe kernel and the co-occurrence counts with scalar code.

use std::collections::BTreeMap;
use std::sync::Mutex;

use fearless_simd::dispatch;

use super::cooccurrence::{BlockLayout, CooccurrenceCounter, WEIGHT_SCALE};
use super::row_counts::{BlockSink, RowCounts};
use super::tiles::Pair;
use super::{split_embeddings, train_tile};
use crate::runtime::simd::list_simd_levels;
use crate::training::ids::SENTENCE_END;
use crate::training::reference::*;
use crate::training::sampling::Rng;
use crate::{ProgressHandle, Result};

#[test]
fn glove_matches_scalar_reference() {
    let vectors = create_random_rows(8, -0.3, 0.3, 5);
    let squares = create_random_rows(8, 1.0, 3.0, 6);
    let initial: Vec<_> = vectors
        .into_iter()
        .zip(squares)
        .flat_map(<[_; 2]>::from)
        .collect();
    let pairs = [
        (0, 1, 2.0, 0.5),
        (2, 1, -1.0, 0.1),
        (0, 0, 3.0, 1.0),
        (0, 1, 2.0, 0.5),
    ]
    .map(|(i, j, target, weight)| Pair {
        indices: [i, j],
        target,
        weight,
    });
    let (mut expected, mut expected_biases, mut expected_loss) =
        (initial.clone(), [[0.1f32, 1.0]; 8], 0.0);
    for pair in &pairs {
        let (i, j) = (
            1 + usize::from(pair.indices[0]),
            6 + usize::from(pair.indices[1]),
        );
        let error = compute_dot(&expected[2 * i], &expected[2 * j])
            + expected_biases[i][0]
            + expected_biases[j][0]
            - pair.target;
        let (weighted_error, previous) = (pair.weight * error, expected.clone());
        expected_loss += f64::from(0.5 * weighted_error * error);
        for (row, other) in [(i, j), (j, i)] {
            for (index, value) in previous[2 * other].iter().enumerate() {
                let step = 0.2 * weighted_error * value;
                expected[2 * row][index] -= step / previous[2 * row + 1][index].sqrt();
                expected[2 * row + 1][index] += step * step;
            }
            let [bias, squares] = expected_biases[row];
            expected_biases[row] = [
                bias - weighted_error / squares.sqrt(),
                squares + weighted_error * weighted_error,
            ];
        }
    }
    for level in list_simd_levels() {
        let (mut vectors, mut biases) = (pack_rows(&initial), [[0.1, 1.0]; 8]);
        let embeddings = split_embeddings(&mut vectors, biases.as_flattened_mut());
        let loss = dispatch!(level, simd => train_tile(simd, embeddings, [1, 2], &pairs, 0.2));
        assert!(
            (loss - expected_loss).abs() < 1e-3,
            "expected {expected_loss}, got {loss}"
        );
        assert_updates_match(&vectors, &expected, &initial, 0.001);
        for (actual, expected) in biases
            .as_flattened()
            .iter()
            .zip(expected_biases.as_flattened())
        {
            assert!(
                (actual - expected).abs() < 1e-3,
                "expected {expected}, got {actual}"
            );
        }
    }
}

struct CollectingSink<'a>(u32, &'a Mutex<BTreeMap<(u32, u32), u64>>);

impl BlockSink for CollectingSink<'_> {
    fn write_row(&mut self, counts: &mut RowCounts) -> Result<()> {
        let entries = counts
            .drain()
            .map(|(column, weight)| ((self.0, column), weight));
        self.1.lock().unwrap().extend(entries);
        self.0 += 1;
        Ok(())
    }

    fn flush_block(self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn counts_are_exact_for_any_chunk_length() {
    let (mut rng, window) = (Rng::new(&[7]), 7);
    let layout = BlockLayout {
        block_count: 3,
        block_size: 7,
    };
    let ids: Vec<_> = (0..400)
        .map(|_| rng.next_below(22) as u32)
        .map(|id| if id < 20 { id } else { SENTENCE_END })
        .collect();
    let mut expected = BTreeMap::new();
    for sentence in ids.split(|&id| id == SENTENCE_END) {
        let rows: Vec<_> = sentence.iter().map(|id| id % 3 * 7 + id / 3).collect();
        for (i, j) in (0..rows.len()).flat_map(|i| (0..rows.len()).map(move |j| (i, j))) {
            if (1..=window).contains(&i.abs_diff(j)) && rows[j] <= rows[i] {
                *expected.entry((rows[i], rows[j])).or_default() +=
                    WEIGHT_SCALE / i.abs_diff(j) as u64;
            }
        }
    }
    for chunk_length in [1000, 399, 50, 5] {
        let directory = tempfile::tempdir().unwrap();
        let (progress, actual) = (ProgressHandle::default(), Mutex::default());
        let corpus_path = write_ids(directory.path(), &ids);
        let mut counter = CooccurrenceCounter::new(layout, window, 2);
        counter
            .count_corpus(&corpus_path, chunk_length, directory.path(), &progress)
            .unwrap();
        let open_sink = |block| Ok(CollectingSink(7 * block as u32, &actual));
        counter.finish(open_sink, &progress).unwrap();
        assert_eq!(actual.into_inner().unwrap(), expected);
        assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    }
}
