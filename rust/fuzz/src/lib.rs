//! Fixtures shared by the fuzz targets.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use corpuskit_core::Language;
use corpuskit_core::flipping::{FlipOptions, Flipper};
use corpuskit_core::mentions::{Pair, PairKind};
use corpuskit_core::text::language::read_text;

/// Loads the built-in languages.
pub fn load_languages() -> [Language; 2] {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../langs");
    ["en", "tr"].map(|code| Language::from_directory(&directory.join(code)).unwrap())
}

/// Creates a flipper with the language's pairs and names, each in both directions.
pub fn create_flipper(language: &Language, probability: f64) -> Arc<Flipper> {
    let (mut pairs, mut names) = (Vec::new(), String::new());
    for (file_name, kind) in [("pairs.tsv", PairKind::Word), ("names.tsv", PairKind::Name)] {
        let table = read_text(&language.directory.join(file_name)).unwrap();
        for row in table.lines().filter(|row| !row.starts_with('#')).skip(1) {
            let mut words = row
                .split('\t')
                .map(|word| language.casing.to_lowercase(word));
            let (male, female) = (words.next().unwrap(), words.next().unwrap());
            if kind == PairKind::Name {
                names += &format!("{male} {female} ");
            }
            pairs.push(Pair {
                male,
                female,
                target_gender: None,
                kind,
                is_built_in: true,
                needs_plural: kind == PairKind::Word,
            });
        }
    }
    let sets = [
        ("name", names.as_str()),
        ("name_word", "mark barış"),
        ("name_surname", "james"),
        ("name_family", ""),
    ];
    let sets = BTreeMap::from(sets.map(|(name, words)| (name.into(), words.into())));
    let options = FlipOptions {
        probability,
        ..FlipOptions::default()
    };
    Arc::new(Flipper::new(language, &pairs, sets, options).unwrap())
}
