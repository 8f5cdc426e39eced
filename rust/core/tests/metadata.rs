//! Metadata fields of the formats that Rust reads.

use corpuskit_core::io::{Format, Input, MetadataField, ReaderConfig, Stream};
use corpuskit_core::{ProgressHandle, Result};

/// Returns the values of `paths` in each record, joined by `|`; `-` is a missing value.
fn read_metadata(format: Format, content: &str, paths: &[&str]) -> Result<Vec<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let create_field = |&path: &&str| MetadataField {
        path: path.into(),
        parameter: "group_by".into(),
    };
    let config = ReaderConfig {
        metadata_fields: paths.iter().map(create_field).collect(),
        block_size: 16,
        ..ReaderConfig::default()
    };
    let input = Input {
        path: Some(file.path().into()),
        format,
        ..Input::default()
    };
    let mut states = [Vec::new()];
    Stream::new(vec![input], config).for_each_record(
        &mut states,
        &ProgressHandle::default(),
        |rows, _, metadata| {
            let values = (0..paths.len()).map(|index| metadata.get_value(index).unwrap_or(b"-"));
            rows.push(String::from_utf8(bstr::join("|", values)).unwrap());
            Ok(())
        },
    )?;
    Ok(states.concat())
}

#[test]
fn json_scalars_are_read_as_text() {
    let records = [
        r#"{"text":"a","meta":{"year":2019,"x":NaN},"id":"\u00e7"}"#,
        r#"{"id":"","meta":{"year":2019.0},"text":"b"}"#,
        r#"{"text":"c","meta":null,"id":true}"#,
        r#"{"text":"d","meta.year":-1.5,"meta":{"year":[]},"id":NaN}"#,
        r#"{"text":"e"}"#,
    ];
    for content in [records.join("\n\n"), format!("[{}]", records.join(","))] {
        let actual = read_metadata(Format::JsonLines, &content, &["meta.year", "id", "text"]);
        assert_eq!(
            actual.unwrap(),
            ["2019|ç|a", "2019||b", "-|true|c", "-1.5|-|d", "-|-|e"]
        );
    }
}

#[test]
fn unquoted_empty_cell_is_missing() {
    let content = "text;Year\na; 2019\nb;\nc;\"\"\nd;\"x \"\"y\"\"\"\n";
    assert_eq!(
        read_metadata(Format::Csv, content, &["year"]).unwrap(),
        ["2019", "-", "", "x \"y\""]
    );
}

const DUMP: &str = "<mediawiki><page><title>A &amp; B</title><ns>0</ns><id>7</id>\
    <revision><id>9</id><text>Text.</text></revision></page></mediawiki>";

#[test]
fn page_has_title_and_id() {
    let actual = read_metadata(Format::Wiki, DUMP, &["title", "id", "timestamp"]);
    assert_eq!(actual.unwrap(), ["A & B|7|-"]);
}

#[test]
fn unavailable_field_error_names_the_parameter() {
    for (format, content, expected) in [
        (
            Format::JsonLines,
            r#"{"text":"a","year":[1]}"#,
            "set group_by to such a field",
        ),
        (
            Format::Csv,
            "text,id\na,1\n",
            "set group_by to one of: text, id",
        ),
        (Format::Wiki, DUMP, "set group_by to one of: title, id"),
        (Format::Text, "A line.\n", "group_by requires records"),
    ] {
        let message = read_metadata(format, content, &["year"])
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
}
