//! Compares the floret kernels with scalar code, at every supported SIMD level.

use fearless_simd::dispatch;

use super::logistic::LogisticTable;
use super::{Trainer, TrainerConfig};
use crate::ProgressHandle;
use crate::runtime::simd::{CacheLine, list_simd_levels};
use crate::training::hogwild::HogwildMatrix;
use crate::training::ids::SENTENCE_END;
use crate::training::reference::*;
use crate::vectors::subwords::SubwordScheme;

/// Applies fastText's update to the output layer. Returns the update of `hidden` and the loss.
fn update_output_reference(
    output: &mut [Vec<f32>],
    words: &[u32],
    learning_rate: f32,
    hidden: &[f32],
) -> (Vec<f32>, f32) {
    let (mut gradient, mut loss) = (vec![0.0; DIM], 0.0);
    for (index, &word) in words.iter().enumerate() {
        let (row, label) = (&mut output[word as usize], f32::from(index == 0));
        let error = label - 1.0 / (1.0 + (-compute_dot(row, hidden)).exp());
        loss -= (1.0 - error.abs()).ln();
        add_scaled(&mut gradient, learning_rate * error, row);
        add_scaled(row, learning_rate * error, hidden);
    }
    (gradient, loss)
}

#[test]
fn negative_sampling_matches_scalar_reference() {
    let initial = create_random_rows(12, -0.5, 0.5, 1);
    let hidden = create_random_rows(1, -0.5, 0.5, 2);
    let (words, mut expected) = ([7, 0, 3, 11, 1, 2, 9, 4, 5, 10], initial.clone());
    let (expected_gradient, expected_loss) =
        update_output_reference(&mut expected, &words, 0.5, &hidden[0]);
    for level in list_simd_levels() {
        let (mut output, mut gradient) = (pack_rows(&initial), vec![CacheLine::default(); WIDTH]);
        let (matrix, table) = (HogwildMatrix::new(&mut output, WIDTH), LogisticTable::new());
        let hidden = pack_rows(&hidden);
        let loss = dispatch!(level, simd => {
            table.update_output(simd, matrix, &words, 0.5, &hidden, &mut gradient)
        });
        assert!(
            (loss - expected_loss).abs() < 0.02,
            "expected {expected_loss}, got {loss}"
        );
        assert_updates_match(&output, &expected, &initial, 0.005);
        assert_updates_match(
            &gradient,
            std::slice::from_ref(&expected_gradient),
            &[vec![0.0; DIM]],
            0.005,
        );
    }
}

/// With a window of 1 and no negative samples, training is deterministic. The words share no rows,
/// so caching their vectors does not change the result.
#[test]
fn floret_matches_uncached_reference() {
    let scheme = SubwordScheme {
        minn: 3,
        maxn: 3,
        hash_count: 2,
        bucket_count: 5003,
    };
    let words = ["ab", "cdef", "ghi", "jk", "lmnop"];
    let rows = words.map(|word| {
        let mut rows = Vec::new();
        scheme.push_rows(word.as_bytes(), &mut rows);
        rows
    });
    let distinct_rows: std::collections::BTreeSet<_> = rows.concat().into_iter().collect();
    assert_eq!(distinct_rows.len(), rows.concat().len());
    let sentences: [&[u32]; 4] = [&[0, 1, 2, 3, 4, 0, 1], &[2], &[3, 0, 4, 1, 2, 0], &[3, 1]];
    let directory = tempfile::tempdir().unwrap();
    let corpus_path = write_ids(directory.path(), &sentences.join(&SENTENCE_END));
    let initial = [
        create_random_rows(5003, -0.5, 0.5, 3),
        create_random_rows(5, -0.5, 0.5, 4),
    ];

    for is_skipgram in [false, true] {
        let ([mut table, mut output], mut position) = (initial.clone(), 0.0);
        for (sentence, index) in sentences
            .iter()
            .flat_map(|sentence| (0..sentence.len()).map(move |index| (sentence, index)))
        {
            let learning_rate = 0.5 * (1.0 - position / sentences.concat().len() as f32);
            position += 1.0;
            let context = [index.wrapping_sub(1), index + 1]
                .into_iter()
                .filter_map(|index| sentence.get(index).copied());
            let examples: Vec<(Vec<u32>, u32)> = match is_skipgram {
                true => context.map(|word| (vec![sentence[index]], word)).collect(),
                false => vec![(context.collect(), sentence[index])],
            };
            for (inputs, target) in examples.into_iter().filter(|example| !example.0.is_empty()) {
                let input_rows: Vec<_> = inputs
                    .iter()
                    .flat_map(|&word| &rows[word as usize])
                    .collect();
                let mut hidden = vec![0.0; DIM];
                let scale = 1.0 / input_rows.len() as f32;
                for &&row in &input_rows {
                    add_scaled(&mut hidden, scale, &table[row as usize]);
                }
                let (gradient, _) =
                    update_output_reference(&mut output, &[target], learning_rate, &hidden);
                input_rows
                    .iter()
                    .for_each(|&&row| add_scaled(&mut table[row as usize], 1.0, &gradient));
            }
        }
        for (level, frequent_count) in list_simd_levels()
            .into_iter()
            .flat_map(|level| [0, 2, 5].map(|count| (level, count)))
        {
            let config = TrainerConfig {
                corpus_path: corpus_path.clone(),
                is_skipgram,
                window: 1,
                negative_count: 0,
                subsampling_count: 0.0,
                learning_rate: 0.5,
                epoch_count: 1,
                seed: 0,
                thread_count: 1,
                sync_intervals: vec![2; frequent_count],
            };
            let mut trainer = Trainer::new(config, scheme, &words, &[1; 5]);
            trainer.simd_level = level;
            let mut actual = [pack_rows(&initial[0]), pack_rows(&initial[1])];
            let matrices = actual.each_mut().map(Vec::as_mut_slice);
            let progress = ProgressHandle::default();
            trainer.train_epoch(0, matrices, WIDTH, &progress).unwrap();
            assert_updates_match(&actual[0], &table, &initial[0], 0.005);
            assert_updates_match(&actual[1], &output, &initial[1], 0.005);
        }
    }
}
