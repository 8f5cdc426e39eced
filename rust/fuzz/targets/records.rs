//! Runs complete files through the flip job. The first byte selects the format and the options.
//!
//! The block size affects neither the output nor success, and valid JSON input yields valid JSON.
#![no_main]

use std::sync::{Arc, LazyLock};

use corpuskit_core::flipping::Flipper;
use corpuskit_core::io::{Format, Input, MetadataField, ReaderConfig, Sink, Stream};
use corpuskit_core::jobs::rewrite::{FlipJob, RewriteOptions};
use corpuskit_core::{ProgressHandle, Result};
use corpuskit_fuzz::{create_flipper, load_languages};
use serde_json::Value;
use tempfile::NamedTempFile;

const FORMATS: [Format; 8] = [
    Format::Text,
    Format::JsonLines,
    Format::Csv,
    Format::Tsv,
    Format::Wiki,
    Format::Csv,
    Format::JsonLines,
    Format::JsonLines,
];
/// From this index of `FORMATS`, the job reads `NESTED_PATHS` and a metadata field.
const FIRST_NESTED_FORMAT: usize = 5;
const NESTED_PATHS: [[&str; 2]; 2] = [["m[].text", "m[].text[].text"], ["a.b", "a.b[]"]];

static FLIPPER: LazyLock<Arc<Flipper>> =
    LazyLock::new(|| create_flipper(&load_languages()[0], 0.7));

fn flip_file(input: &Input, mode: u8, block_size: usize) -> Result<Vec<u8>> {
    let (augment, has_marker) = (
        mode & 0x10 != 0,
        mode & 0x20 != 0 && !input.format.is_plain(),
    );
    let is_nested = usize::from(mode & 7) >= FIRST_NESTED_FORMAT;
    let paths = NESTED_PATHS[usize::from(mode & 1)];
    let paths = if is_nested { paths } else { ["text", "b"] };
    let config = ReaderConfig {
        block_size,
        fields: paths[..1 + usize::from(mode >> 3 & 1)]
            .iter()
            .map(|&name| name.into())
            .collect(),
        metadata_fields: Vec::from_iter(is_nested.then(|| MetadataField {
            path: "a.b".into(),
            parameter: "group_by".into(),
        })),
        read_whole_records: augment,
        track_documents: mode & 0x40 != 0,
        skip_malformed: mode & 0x80 != 0,
        ..ReaderConfig::default()
    };
    let options = RewriteOptions {
        augment,
        marker_field: has_marker.then(|| "flipped".into()),
        input_count: 1,
    };
    let (mut stream, mut sink) = (
        Stream::new(vec![input.clone()], config),
        Sink::open_memory(),
    );
    FlipJob::new(&FLIPPER, options, 1).write_output(
        &mut stream,
        &mut sink,
        &ProgressHandle::default(),
    )?;
    Ok(sink.take_bytes())
}

fn is_json(text: &[u8]) -> bool {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<Value>();
    values.all(|value| value.is_ok())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [mode, data @ ..] = data else { return };
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, data).unwrap();
    let input = Input {
        path: Some(file.path().into()),
        format: FORMATS[usize::from(mode & 7)],
        ..Input::default()
    };
    let [expected, actual] =
        [1 << 14, 1 + data.len() % 40].map(|size| flip_file(&input, *mode, size).ok());
    assert_eq!(expected, actual);
    if let Some(output) =
        expected.filter(|_| input.format == Format::JsonLines && mode & 0x80 == 0 && is_json(data))
    {
        assert!(is_json(&output));
    }
});
