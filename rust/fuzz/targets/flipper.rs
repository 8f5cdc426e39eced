//! Flipping preserves line breaks and UTF-8 validity, and at probability 0 every byte. Plain text
//! produces the same output in two chunks as in one.
#![no_main]

use std::sync::{Arc, LazyLock};

use corpuskit_core::flipping::{FlipStatistics, Flipper};
use corpuskit_core::text::chunk::TextChunk;
use corpuskit_fuzz::{create_flipper, load_languages};

static FLIPPERS: LazyLock<[[Arc<Flipper>; 3]; 2]> = LazyLock::new(|| {
    load_languages()
        .map(|language| [0.0, 0.5, 1.0].map(|probability| create_flipper(&language, probability)))
});

/// Flips `text` as two chunks of plain text, split at `boundary`.
fn flip_plain_text(flipper: &Flipper, text: &[u8], boundary: usize) -> Vec<u8> {
    let mut output = Vec::new();
    for owned_range in [0..boundary, boundary..text.len()] {
        let chunk = TextChunk {
            owned_range: owned_range,
            document_start: Some(0),
            ..TextChunk::from_document(text, 0, 0)
        };
        flipper.flip_chunk(&chunk, &mut output, &mut FlipStatistics::default());
    }
    output
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let count_newlines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    for flippers in FLIPPERS.iter() {
        let [unflipped, _, flipped] = flippers.each_ref().map(|flipper| {
            let mut output = Vec::new();
            let is_changed = flipper.flip_chunk(
                &TextChunk::from_document(text, 0, 0),
                &mut output,
                &mut FlipStatistics::default(),
            );
            assert!(is_changed || output == text);
            output
        });
        assert_eq!(unflipped, text);
        let middle = text.len() / 2;
        let boundary = (middle..text.len()).find(|&index| text[index] == b'\n');
        let boundary = boundary.map_or(text.len(), |index| index + 1);
        assert_eq!(
            flip_plain_text(&flippers[1], text, boundary),
            flip_plain_text(&flippers[1], text, text.len())
        );
        assert_eq!(count_newlines(&flipped), count_newlines(text));
        assert_eq!(
            str::from_utf8(&flipped).is_ok(),
            str::from_utf8(text).is_ok()
        );
    }
});
