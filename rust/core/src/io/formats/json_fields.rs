//! Selects the values of a JSON record by path, in one pass over the record.
//!
//! In a path, `.` selects a member of an object and `[]` each element of an array. A text path that
//! ends at an array selects its strings. Keys are compared with the remainder of the path, so they
//! can contain `.` and `[]`; if several keys of an object match, the longest is selected.

use std::ops::Range;

use super::fields::Fields;
use super::json::{
    SyntaxError, parse_key, parse_string, skip_space, skip_value, visit_items, visit_members,
};
use crate::error::Message;
use crate::io::input::{MAX_NESTING, ReaderConfig};

/// The maximum number of paths that an error message lists, and their maximum depth.
const MAX_LISTED_PATHS: usize = 30;
const MAX_LISTED_DEPTH: usize = 8;

const NOT_A_STRING_MESSAGE: &str = "'{name}' is not a string; set {0} to one of: {paths}";
const NO_FIELD_MESSAGE: &str = "there is no field '{name}'; set {0} to one of: {paths}";

/// The value that the remainder of a path requires. Offsets are indices into the path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Step {
    /// An object, with a key that starts at this offset.
    Member(usize),
    /// An array; the path continues at this offset.
    Elements(usize),
    /// A string or an array of strings, at the end of a text path.
    Texts,
    /// A string in such an array.
    Text,
    /// Any value but an object or an array, at the end of a metadata path.
    Scalar,
}

/// The position of one field's path at the current value.
#[derive(Debug, Clone)]
struct Cursor {
    field_index: usize,
    step: Step,
    /// In an object, the length of the key selected so far and the range of its matches.
    selected: (usize, Range<usize>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Outcome {
    /// A string, with the range of its text in `Fields::bytes`.
    Text(Range<usize>),
    /// A number or a Boolean.
    Literal,
    /// Null or an empty array at the end of the path, or a value that another text path reads.
    Empty,
    /// Null or an empty array before the end of the path.
    EmptyParent,
    /// A value of another type than the path requires.
    Mismatch,
    /// A value that a longer or a later key replaced.
    Replaced,
}

/// A value that a field's path reached.
#[derive(Debug, Clone)]
struct Match {
    field_index: usize,
    outcome: Outcome,
    value_range: Range<usize>,
}

/// Reads the requested fields of JSON records, with reusable buffers.
#[derive(Debug, Default)]
pub struct FieldReader {
    key: Vec<u8>,
    /// A stack: the cursors of the current value follow those of its ancestors.
    cursors: Vec<Cursor>,
    /// In the order of the record.
    matches: Vec<Match>,
    /// Whether each text field occurred in any record that this reader has read.
    pub has_field: Vec<bool>,
}

/// One pass over a record. Text fields are indexed first, then metadata fields.
struct Traversal<'a> {
    record: &'a [u8],
    config: &'a ReaderConfig,
    reader: &'a mut FieldReader,
    texts: &'a mut Vec<u8>,
}

fn get_path(config: &ReaderConfig, field_index: usize) -> &str {
    match field_index.checked_sub(config.fields.len()) {
        None => &config.fields[field_index],
        Some(index) => &config.metadata_fields[index].path,
    }
}

/// Returns the step at `offset` of a field's path, or `None` if the offset is inside a key.
fn parse_step(config: &ReaderConfig, field_index: usize, offset: usize) -> Option<Step> {
    let is_text = field_index < config.fields.len();
    match get_path(config, field_index).as_bytes()[offset..] {
        [] if is_text => Some(Step::Texts),
        [] => Some(Step::Scalar),
        [b'.', ..] => Some(Step::Member(offset + 1)),
        [b'[', b']', ..] if is_text => Some(Step::Elements(offset + 2)),
        _ => None,
    }
}

impl Step {
    /// Whether the value that starts with `byte` has the required type.
    fn accepts_value(self, byte: u8) -> bool {
        match self {
            Self::Member(_) => byte == b'{',
            Self::Elements(_) => byte == b'[',
            Self::Texts => matches!(byte, b'"' | b'['),
            Self::Text => byte == b'"',
            Self::Scalar => !matches!(byte, b'{' | b'['),
        }
    }
}

impl Traversal<'_> {
    fn push_cursor(&mut self, field_index: usize, step: Step) {
        self.reader.cursors.push(Cursor {
            field_index,
            step,
            selected: (0, 0..0),
        });
    }

    /// Reads the value at `start` for the cursors from `first_cursor`, removes those cursors, and
    /// returns the index after the value.
    fn read_value(
        &mut self,
        start: usize,
        first_cursor: usize,
        depth: usize,
    ) -> Result<usize, SyntaxError> {
        let (record, cursors) = (self.record, first_cursor..self.reader.cursors.len());
        let byte = record.get(start).copied().unwrap_or_default();
        let (text_start, text_field_count) = (self.texts.len(), self.config.fields.len());
        // Cursors are in field order, so this is a text field's if any of them accepts the value.
        let accepting_field = self.reader.cursors[cursors.clone()]
            .iter()
            .find(|cursor| cursor.step.accepts_value(byte))
            .map(|cursor| cursor.field_index);
        let end = match byte {
            _ if accepting_field.is_none() => skip_value(record, start)?,
            _ if depth > MAX_NESTING => return Err((start, "a path is too long".into())),
            b'{' => self.read_object(start, cursors.clone(), depth)?,
            b'[' => self.read_array(start, cursors.clone(), depth)?,
            b'"' => parse_string(record, start, self.texts)?,
            _ => skip_value(record, start)?,
        };
        let is_read_as_text = accepting_field.is_some_and(|index| index < text_field_count);
        for cursor in self.reader.cursors.drain(cursors) {
            let empty = match cursor.step {
                Step::Member(_) => Outcome::EmptyParent,
                Step::Elements(offset)
                    if offset < get_path(self.config, cursor.field_index).len() =>
                {
                    Outcome::EmptyParent
                }
                _ => Outcome::Empty,
            };
            let outcome = match byte {
                // A data frame's missing value is written as `NaN`.
                b'n' | b'N' => empty,
                _ if !cursor.step.accepts_value(byte) => {
                    match is_read_as_text && cursor.field_index < text_field_count {
                        true => Outcome::Empty,
                        false => Outcome::Mismatch,
                    }
                }
                b'[' if skip_space(record, start + 1) + 1 == end => empty,
                b'{' | b'[' => continue,
                b'"' => Outcome::Text(text_start..self.texts.len()),
                _ => Outcome::Literal,
            };
            self.reader.matches.push(Match {
                field_index: cursor.field_index,
                outcome,
                value_range: start..end,
            });
        }
        Ok(end)
    }

    fn read_object(
        &mut self,
        start: usize,
        cursors: Range<usize>,
        depth: usize,
    ) -> Result<usize, SyntaxError> {
        visit_items(self.record, start, *b"{}", |index| {
            let value_start = parse_key(self.record, index, &mut self.reader.key)?;
            let first_match = self.reader.matches.len();
            for cursor_index in cursors.clone() {
                self.select_member(cursor_index);
            }
            if self.reader.cursors.len() == cursors.end {
                return skip_value(self.record, value_start);
            }
            let end = self.read_value(value_start, cursors.end, depth + 1)?;
            for cursor in &mut self.reader.cursors[cursors.clone()] {
                if cursor.selected.1 == (first_match..usize::MAX) {
                    cursor.selected.1.end = self.reader.matches.len();
                }
            }
            Ok(end)
        })
    }

    /// If the cursor selects the member whose key was just parsed, pushes a cursor for its value.
    /// The range of that member's matches is left open.
    fn select_member(&mut self, cursor_index: usize) {
        let FieldReader {
            key,
            cursors,
            matches,
            ..
        } = self.reader;
        let cursor = &mut cursors[cursor_index];
        let field_index = cursor.field_index;
        if let Step::Member(offset) = cursor.step
            && key.len() >= cursor.selected.0
            && get_path(self.config, field_index).as_bytes()[offset..].starts_with(key)
            && let Some(step) = parse_step(self.config, field_index, offset + key.len())
        {
            let selected = (key.len(), matches.len()..usize::MAX);
            let (_, replaced_range) = std::mem::replace(&mut cursor.selected, selected);
            for item in &mut matches[replaced_range] {
                if item.field_index == field_index {
                    item.outcome = Outcome::Replaced;
                }
            }
            self.push_cursor(field_index, step);
        }
    }

    fn read_array(
        &mut self,
        start: usize,
        cursors: Range<usize>,
        depth: usize,
    ) -> Result<usize, SyntaxError> {
        visit_items(self.record, start, *b"[]", |index| {
            for cursor_index in cursors.clone() {
                let Cursor {
                    field_index, step, ..
                } = self.reader.cursors[cursor_index];
                let element_step = match step {
                    Step::Elements(offset) => parse_step(self.config, field_index, offset),
                    Step::Texts => Some(Step::Text),
                    _ => None,
                };
                if let Some(step) = element_step {
                    self.push_cursor(field_index, step);
                }
            }
            self.read_value(index, cursors.end, depth + 1)
        })
    }
}

impl FieldReader {
    /// Decodes the text and metadata fields of the object at `start` in `record`. The texts are in
    /// the order of `config.fields`; a field without strings, such as null, has one empty text.
    /// A record may lack some of the text fields, but not all.
    pub fn read_fields(
        &mut self,
        record: &[u8],
        start: usize,
        config: &ReaderConfig,
        fields: &mut Fields,
    ) -> Result<(), Message> {
        fields.clear();
        self.find_matches(record, start, config, &mut fields.bytes)
            .map_err(|(offset, reason)| {
                format!(
                    "malformed JSON record: {reason} at byte {}; JSON Lines requires one complete object per line",
                    offset + 1
                )
            })?;
        let create_error = |template, path: &String| {
            Message::new(template, &["field"])
                .with_value("name", path)
                .with_value("paths", list_text_paths(record, start).join(", "))
        };
        let mut has_any_field = false;
        self.has_field.resize(config.fields.len(), false);
        for (field_index, path) in config.fields.iter().enumerate() {
            let (first_text, mut has_field) = (fields.text_ranges.len(), false);
            for (index, item) in self.iter_matches(field_index) {
                has_any_field = true;
                has_field |= item.outcome != Outcome::EmptyParent;
                match &item.outcome {
                    Outcome::Text(_) if self.is_duplicate(index) => {}
                    Outcome::Text(range) => {
                        fields.push_ranges(range.clone(), item.value_range.clone())
                    }
                    Outcome::Empty | Outcome::EmptyParent => {}
                    _ => return Err(create_error(NOT_A_STRING_MESSAGE, path)),
                }
            }
            self.has_field[field_index] |= has_field;
            if fields.text_ranges.len() == first_text {
                fields.push_ranges(0..0, 0..0);
            }
        }
        if let Some(path) = config.fields.first().filter(|_| !has_any_field) {
            return Err(create_error(NO_FIELD_MESSAGE, path));
        }
        for (field, field_index) in config.metadata_fields.iter().zip(config.fields.len()..) {
            let item = self.iter_matches(field_index).next().map(|(_, item)| item);
            let value = match item.map(|item| (&item.outcome, &record[item.value_range.clone()])) {
                Some((Outcome::Text(range), _)) => Some(&fields.bytes[range.clone()]),
                // A data frame writes integers as floats if their column has missing values.
                Some((Outcome::Literal, value)) => Some(value.strip_suffix(b".0").unwrap_or(value)),
                Some((Outcome::Mismatch, _)) => {
                    let template =
                        "'{name}' is not a string, a number or a Boolean; set {0} to such a field";
                    return Err(
                        Message::new(template, &[&field.parameter]).with_value("name", &field.path)
                    );
                }
                _ => None,
            };
            fields.metadata.push_value(value);
        }
        Ok(())
    }

    fn find_matches(
        &mut self,
        record: &[u8],
        start: usize,
        config: &ReaderConfig,
        texts: &mut Vec<u8>,
    ) -> Result<(), SyntaxError> {
        self.cursors.clear();
        self.matches.clear();
        let field_count = config.fields.len() + config.metadata_fields.len();
        let mut traversal = Traversal {
            record,
            config,
            reader: self,
            texts,
        };
        (0..field_count)
            .for_each(|field_index| traversal.push_cursor(field_index, Step::Member(0)));
        let end = traversal.read_object(start, 0..field_count, 0)?;
        match record[end..].trim_ascii() {
            // Lines that were copied from an array end with a comma.
            b"" | b"," => Ok(()),
            _ => Err((skip_space(record, end), "data follows the object".into())),
        }
    }

    fn iter_matches(&self, field_index: usize) -> impl Iterator<Item = (usize, &Match)> {
        self.matches.iter().enumerate().filter(move |(_, item)| {
            item.field_index == field_index && item.outcome != Outcome::Replaced
        })
    }

    /// Whether an earlier field selects the string of the match at `index`.
    fn is_duplicate(&self, index: usize) -> bool {
        let item = &self.matches[index];
        (self.matches[..index].iter().rev())
            .take_while(|other| other.value_range == item.value_range)
            .any(|other| other.outcome == item.outcome)
    }
}

/// Returns the distinct paths of the strings and nulls in the valid object at `start`.
fn list_text_paths(record: &[u8], start: usize) -> Vec<String> {
    let mut paths = Vec::new();
    let _ = collect_text_paths(record, start, "", 0, &mut paths);
    if paths.is_empty() {
        paths.push("(the record has no strings)".into());
    }
    paths
}

fn collect_text_paths(
    record: &[u8],
    start: usize,
    path: &str,
    depth: usize,
    paths: &mut Vec<String>,
) -> Result<usize, SyntaxError> {
    match record[start] {
        _ if depth > MAX_LISTED_DEPTH || paths.len() == MAX_LISTED_PATHS => {}
        b'{' => {
            return visit_members(record, start, &mut Vec::new(), |key, index| {
                let separator = if depth == 0 { "" } else { "." };
                let path = format!("{path}{separator}{:.100}", String::from_utf8_lossy(key));
                collect_text_paths(record, index, &path, depth + 1, paths)
            });
        }
        b'[' => {
            let path = format!("{path}[]");
            return visit_items(record, start, *b"[]", |index| {
                collect_text_paths(record, index, &path, depth + 1, paths)
            });
        }
        b'"' | b'n' if !paths.iter().any(|other| other == path) => paths.push(path.into()),
        _ => {}
    }
    skip_value(record, start)
}
