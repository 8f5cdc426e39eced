//! Sentence spans cover all non-whitespace bytes, and word spans are ordered and within bounds.
#![no_main]

use std::sync::LazyLock;

use corpuskit_core::text::chars::is_blank;
use corpuskit_core::text::sentences::Splitter;
use corpuskit_core::text::words::Tokenizer;
use corpuskit_fuzz::load_languages;

static SEGMENTERS: LazyLock<[(Splitter, Tokenizer); 2]> = LazyLock::new(|| {
    load_languages().map(|language| {
        (
            Splitter::new(&language).unwrap(),
            Tokenizer::new(&language, false, false),
        )
    })
});

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for (splitter, tokenizer) in SEGMENTERS.iter() {
        let mut end = 0;
        splitter.for_each_sentence(text, |span| {
            assert!(is_blank(&text[end..span.start]));
            assert!(!is_blank(&text[span.clone()]) && !text[span.clone()].contains(&b'\n'));
            end = span.end;
        });
        assert!(is_blank(&text[end..]));

        let mut end = 0;
        tokenizer.for_each_word(text, &mut String::new(), |word, span| {
            assert!(!word.is_empty() && !word.contains(char::is_whitespace));
            assert!(end <= span.start && span.start < span.end && span.end <= text.len());
            end = span.end;
        });
    }
});
