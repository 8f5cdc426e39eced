//! Property tests of flipping on arbitrary bytes.

use std::collections::BTreeMap;
use std::path::Path;

use corpuskit_core::Language;
use corpuskit_core::flipping::{FlipOptions, FlipStatistics, Flipper, Scope};
use corpuskit_core::mentions::{Pair, PairKind};
use corpuskit_core::text::chars;
use corpuskit_core::text::chunk::TextChunk;
use corpuskit_core::text::records::RECORD_CONTEXT;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

const PAIRS: &str = "he/she,his/her,king/queen,mr/mrs,wizard/enchantress,best man/maid of honour,\
    gentlemen/ladies,erkek/kadın,baba/anne,oğlan/kız,bey/hanım,iş adamı/iş kadını,john/mary,ali/ayşe";
const FRAGMENTS: &str = "he|She|her|HIS|King|Mr|John|Mary|Ali|Ayşe|Bey|a wizard|best man|maid of honour|\
    ladies|gentlemen|s|or|gave|erkeğ|erkek|KADIN|anne|kız|iş adam|İ|ı|i|lar|m|nin|de|mı|www.|http://|\
    @|.|-|_|'|’|\"|\u{ad}|\u{301}|\u{feff}|\u{a0}|中|😀|\n|\n\n|\r\n|\
    -\n|\n> |<b>|</b>|<p>|<code>|</code>|**|[|]|](|)|&nbsp;|&#39;|`|\n```\n|=|{|}|/|\\|f(|,|:|\n  |def |\
    ´|kadin|kadýn|ANNESI|is adami";

fn create_flippers(probability: f64) -> Vec<Flipper> {
    let pairs: Vec<_> = (PAIRS.split(',').filter_map(|pair| pair.split_once('/')))
        .map(|(male, female)| Pair {
            male: male.into(),
            female: female.into(),
            target_gender: None,
            kind: match male {
                "john" | "ali" => PairKind::Name,
                "gentlemen" => PairKind::Plural,
                _ => PairKind::Word,
            },
            is_built_in: true,
            needs_plural: false,
        })
        .collect();
    let sets = [
        ("name", "john mary ali ayşe"),
        ("name_word", ""),
        ("name_surname", ""),
        ("name_family", ""),
    ];
    let sets = BTreeMap::from(sets.map(|(name, words)| (name.into(), words.into())));
    let mut flippers = Vec::new();
    for code in ["en", "tr"] {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../langs");
        let language = Language::from_directory(&directory.join(code)).unwrap();
        for scope in [Scope::Record, Scope::Word, Scope::Line, Scope::Document] {
            let options = FlipOptions {
                probability,
                scope,
                ..FlipOptions::default()
            };
            flippers.push(Flipper::new(&language, &pairs, sets.clone(), options).unwrap());
        }
    }
    flippers
}

/// Runs `assert_property` on random texts of `FRAGMENTS`, spaces and single bytes.
fn check_property(allow_invalid_utf8: bool, assert_property: impl Fn(&[u8])) {
    let fragment = prop::sample::select(FRAGMENTS.split('|').map(Vec::from).collect::<Vec<_>>());
    let random_byte =
        any::<u8>().prop_map(move |byte| vec![if allow_invalid_utf8 { byte } else { byte & 127 }]);
    let component = prop_oneof![6 => fragment, 4 => Just(vec![b' ']), 1 => random_byte];
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let texts = prop::collection::vec(component, 0..500);
    let outcome = TestRunner::new(config).run(&texts, |components| {
        assert_property(&components.concat());
        Ok(())
    });
    outcome.unwrap();
}

/// Flips `text` in chunks that end at the first whitespace after every `chunk_size` bytes.
fn flip_in_chunks(flipper: &Flipper, text: &[u8], chunk_size: usize) -> (Vec<u8>, FlipStatistics) {
    let find_boundary = |offset: usize| {
        let boundary = (offset..text.len())
            .find(|&offset| offset == 0 || chars::is_space_byte(text[offset - 1]));
        boundary.unwrap_or(text.len())
    };
    let (mut output, mut statistics) = (Vec::new(), flipper.create_statistics());
    let (mut start, mut line_start, mut document_start) = (0, 0, 0);
    while start < text.len() {
        let end = find_boundary(start + chunk_size);
        let context_start = find_boundary(start.saturating_sub(RECORD_CONTEXT));
        let chunk = TextChunk {
            text: &text[context_start..find_boundary(end + RECORD_CONTEXT)],
            owned_range: start - context_start..end - context_start,
            offset: context_start as u64,
            line_start: line_start as u64,
            document_start: Some(document_start as u64),
            ..TextChunk::default()
        };
        flipper.flip_chunk(&chunk, &mut output, &mut statistics);
        for offset in (start..end).filter(|&offset| text[offset] == b'\n') {
            if chars::is_blank(&text[line_start..offset]) {
                document_start = offset + 1;
            }
            line_start = offset + 1;
        }
        start = end;
    }
    (output, statistics)
}

#[test]
fn output_is_independent_of_chunk_size() {
    let flippers = create_flippers(0.5);
    check_property(true, |text| {
        let flipper = &flippers[text.len() % flippers.len()];
        let expected = flip_in_chunks(flipper, text, text.len());
        assert_eq!(flip_in_chunks(flipper, text, 1 + text.len() % 97), expected);
    });
}

#[test]
fn output_is_independent_of_token_cache_state() {
    let (empty_cache, full_cache) = (create_flippers(0.5), create_flippers(0.5));
    // These tokens fill the token cache, so that every later word takes the uncached path.
    let distinct_tokens: String = (0..50_000).map(|index| format!("king'{index} ")).collect();
    for flipper in &full_cache {
        flip_in_chunks(flipper, distinct_tokens.as_bytes(), distinct_tokens.len());
    }
    check_property(true, |text| {
        for (cached, uncached) in empty_cache.iter().zip(&full_cache) {
            let flip_text = |flipper| flip_in_chunks(flipper, text, text.len());
            assert_eq!(flip_text(cached), flip_text(uncached));
        }
    });
}

#[test]
fn zero_probability_preserves_input() {
    let flippers = create_flippers(0.0);
    check_property(true, |text| {
        for flipper in flippers.iter().step_by(4) {
            assert_eq!(flip_in_chunks(flipper, text, text.len()).0, text);
        }
    });
}

#[test]
fn flipping_preserves_utf8_validity_and_line_count() {
    let flippers = create_flippers(1.0);
    check_property(false, |text| {
        for flipper in flippers.iter().step_by(4) {
            let output = String::from_utf8(flip_in_chunks(flipper, text, text.len()).0).unwrap();
            let newline_count = text.iter().filter(|&&byte| byte == b'\n').count();
            assert_eq!(output.matches('\n').count(), newline_count);
        }
    });
}
