//! Compares the path selection with serde_json.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::fields::Fields;
use super::json::{find_object_start, push_value};
use super::json_fields::FieldReader;
use crate::io::input::ReaderConfig;

fn read_fields(record: &str, paths: &[&str]) -> Option<Fields> {
    let config = ReaderConfig {
        fields: paths.iter().map(|&path| path.into()).collect(),
        ..ReaderConfig::default()
    };
    let (record, mut fields) = (record.as_bytes(), Fields::default());
    let result =
        FieldReader::default().read_fields(record, find_object_start(record), &config, &mut fields);
    result.ok().map(|()| fields)
}

fn read_texts(record: &str, paths: &[&str]) -> Option<Vec<String>> {
    let fields = read_fields(record, paths)?;
    let texts = fields
        .text_ranges
        .iter()
        .map(|range| &fields.bytes[range.clone()]);
    Some(
        texts
            .map(|text| String::from_utf8_lossy(text).into())
            .collect(),
    )
}

/// Returns the strings, nulls and empty arrays at `path`, or `None` for a value of another type.
fn select_values<'a>(value: &'a Value, path: &str) -> Option<Vec<&'a Value>> {
    let is_text = |value: &Value| value.is_string() || value.is_null();
    match (value, path.strip_prefix("[]")) {
        (Value::Null, _) => Some(vec![value]),
        (Value::String(_), _) if path.is_empty() => Some(vec![value]),
        (Value::Array(items), remainder) if path.is_empty() || remainder.is_some() => {
            if items.is_empty() {
                return Some(vec![value]);
            } else if path.is_empty() && !items.iter().all(is_text) {
                return None;
            }
            let values = items
                .iter()
                .map(|item| select_values(item, remainder.unwrap_or("")));
            Some(values.collect::<Option<Vec<_>>>()?.concat())
        }
        (Value::Object(members), None) => {
            let path = path.strip_prefix('.')?;
            let candidates = members.iter().filter_map(|(key, value)| {
                let remainder = path.strip_prefix(key.as_str())?;
                (remainder.is_empty() || remainder.starts_with(['.', '[']))
                    .then_some((value, remainder))
            });
            let selected = candidates.min_by_key(|(_, remainder)| remainder.len());
            selected.map_or(Some(Vec::new()), |(value, path)| select_values(value, path))
        }
        _ => None,
    }
}

fn generate_record() -> impl Strategy<Value = Value> {
    let generate_object = |values: BoxedStrategy<Value>| {
        prop::collection::vec((r"a|b|a\.b|a\[\]", values), 0..4).prop_map(Value::from_iter)
    };
    let scalars = prop_oneof![1 => Just(Value::Null), 1 => Just(json!(1)), 6 => "(?s).{1,3}".prop_map(Value::from)];
    let values = scalars.prop_recursive(3, 20, 3, move |values| {
        prop_oneof![
            prop::collection::vec(values.clone(), 0..3).prop_map(Value::from),
            generate_object(values)
        ]
    });
    generate_object(values.boxed())
}

#[test]
fn last_duplicate_key_is_selected() {
    let record = r#"{"a":[{"b":1}],"c":"x","a":[{"b":"y","b":"z"}]}"#;
    assert_eq!(read_texts(record, &["a[].b", "c"]).unwrap(), ["z", "x"]);
}

#[test]
fn deep_nesting_is_rejected_without_stack_overflow() {
    for innermost in ["1", "NaN"] {
        let value = ["[".repeat(100_000), innermost.into(), "]".repeat(100_000)].concat();
        let record = format!(r#"{{"a":{value},"b":"x"}}"#);
        assert!(read_fields(&record, &["b"]).is_none());
        assert!(read_fields(&record, &[&format!("a{}", "[]".repeat(100_000))]).is_none());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: prop::test_runner::RngSeed::Fixed(0),
        ..ProptestConfig::default()
    })]

    #[test]
    fn selection_matches_reference(record in generate_record(), path in r"[ab](\.[ab]|\[\]){0,3}", is_indented: bool) {
        let values = select_values(&record, &format!(".{path}")).filter(|values| !values.is_empty());
        let expected = values.map(|values| values.iter().filter_map(|value| value.as_str()).collect::<Vec<_>>().join("|"));
        let encoded = if is_indented { format!("{record:#}") } else { record.to_string() };
        prop_assert_eq!(read_texts(&encoded, &[&path]).map(|texts| texts.join("|")), expected);
    }

    #[test]
    fn value_ranges_are_distinct_strings(record in generate_record(), paths in prop::collection::vec(r"[ab](\.[ab]|\[\]){0,2}", 1..4)) {
        let (encoded, paths) = (record.to_string(), Vec::from_iter(paths.iter().map(String::as_str)));
        let fields = read_fields(&encoded, &paths).unwrap_or_default();
        for (index, range) in fields.value_ranges.iter().enumerate().filter(|(_, range)| !range.is_empty()) {
            let expected: String = serde_json::from_str(&encoded[range.clone()]).unwrap();
            prop_assert_eq!(&fields.bytes[fields.text_ranges[index].clone()], expected.as_bytes());
            prop_assert!(!fields.value_ranges[..index].contains(range));
        }
    }

    #[test]
    fn replaced_field_round_trips(old_text: String, new_text in "(?s).*", other: String) {
        let create_line = |text: &str| json!({"a": [&other], "text": text, "z": {"text": &other}}).to_string();
        let line = create_line(&old_text);
        let fields = read_fields(&line, &["text"]).unwrap();
        prop_assert_eq!(&fields.bytes, old_text.as_bytes());
        let (range, line) = (fields.value_ranges[0].clone(), line.as_bytes());
        let mut output = line[..range.start].to_vec();
        push_value(&line[range.clone()], &fields.bytes, new_text.as_bytes(), &mut output);
        output.extend_from_slice(&line[range.end..]);
        prop_assert_eq!(String::from_utf8(output).unwrap(), create_line(&new_text));
    }

    #[test]
    fn line_validation_matches_serde(line in r#" ?\{(("t"|"a"|t) ?:("x\\n"|"\\q"|"x|1|null|nul|\[\]|\[|\[("x"|1)?,?\]|\{"t":1,?\}),? ?){0,3}\}{0,2}"#) {
        let record = serde_json::from_str::<Value>(&line).ok();
        let expected = record.is_some_and(|record| select_values(&record, ".t").is_some_and(|values| !values.is_empty()));
        prop_assert_eq!(read_fields(&line, &["t"]).is_some(), expected);
    }
}
