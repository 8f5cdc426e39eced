//! Parsed word2vec text rows are finite, and all parsed rows round-trip through serialization.
#![no_main]

use corpuskit_core::vectors::rows::{RowParser, format_rows};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [mode, data @ ..] = data else { return };
    let (binary, is_final, dim) = (mode & 1 == 1, mode & 2 == 0, 1 + usize::from(mode >> 2 & 3));
    let create_parser = || RowParser {
        file_name: String::new(),
        dim,
        is_binary: binary,
        max_key_bytes: 64,
        thread_count: 1,
        line_number: 1,
    };
    let mut matrix = vec![0.0; 16 * dim];
    let Ok((keys, consumed_length)) = create_parser().parse_block(data, is_final, &mut matrix)
    else {
        return;
    };
    assert!(consumed_length <= data.len());
    matrix.truncate(keys.len() * dim);
    assert!(binary || matrix.iter().all(|value| value.is_finite()));

    let serialized = format_rows(&vec!["word"; keys.len()], &matrix, binary, 1)
        .unwrap()
        .concat();
    let mut reparsed = vec![0.0; matrix.len()];
    create_parser()
        .parse_block(&serialized, true, &mut reparsed)
        .unwrap();
    assert!(
        reparsed
            .iter()
            .zip(&matrix)
            .all(|(actual, expected)| actual.to_bits() == expected.to_bits())
    );
});
