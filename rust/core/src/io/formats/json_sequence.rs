//! JSON records that line breaks do not delimit: a top-level array, or indented objects.
//!
//! A block starts at the start of the input or directly after an object. A syntax error cannot be
//! skipped, because the start of the next record is then unknown.

use std::ops::Range;

use super::json::{SyntaxError, find_object_end, skip_space};

/// The length of the prefix that [`JsonSyntax::from_prefix`] inspects.
pub const DETECTION_LENGTH: usize = 1 << 16;
/// A token that the end of the data truncates is reported at most this far before that end.
const MAX_TRUNCATED_TOKEN_LENGTH: usize = 12;

/// How the records of a JSON input are delimited.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum JsonSyntax {
    /// One object per line.
    #[default]
    Lines,
    /// The elements of one array.
    Array,
    /// Consecutive objects, each on any number of lines.
    Objects,
}

/// The result of scanning for one record.
pub enum Token {
    /// The range of an object. The delimiter and whitespace before it belong to its record.
    Object(Range<usize>),
    /// The remaining bytes end the input correctly.
    End,
    /// The data ends inside a record, or before the array's closing bracket.
    Incomplete,
    /// A syntax error.
    Invalid(SyntaxError),
}

fn is_truncation(data: &[u8], index: usize) -> bool {
    index + MAX_TRUNCATED_TOKEN_LENGTH >= data.len()
}

impl JsonSyntax {
    /// Detects the syntax from the first bytes of an input.
    pub fn from_prefix(prefix: &[u8]) -> Self {
        let is_partial = prefix.len() >= DETECTION_LENGTH;
        let data = prefix[..prefix.len().min(DETECTION_LENGTH)].trim_ascii_start();
        if let Some(elements) = data.strip_prefix(b"[") {
            // A log line such as `[INFO] ...` is a malformed record of JSON Lines.
            let is_log_line = elements.first().is_some_and(u8::is_ascii_uppercase);
            return if is_log_line {
                Self::Lines
            } else {
                Self::Array
            };
        }
        let is_sequence = match find_object_end(data, 0) {
            Ok(end) => {
                let next = skip_space(data, end);
                let shares_line =
                    data.get(next) == Some(&b'{') && !data[end..next].contains(&b'\n');
                shares_line || data[..end].contains(&b'\n')
            }
            Err((index, _)) => {
                is_partial && is_truncation(data, index) && data.trim_ascii().contains(&b'\n')
            }
        };
        if is_sequence {
            Self::Objects
        } else {
            Self::Lines
        }
    }

    /// Returns the length of the array's opening bracket and the whitespace before it, or 0.
    pub fn get_opening_length(self, data: &[u8], is_first_block: bool) -> usize {
        match self {
            Self::Array if is_first_block => data.len().min(skip_space(data, 0) + 1),
            _ => 0,
        }
    }

    /// Scans the record at `start`, which follows the opening bracket if `is_first_record`.
    pub fn scan_record(self, data: &[u8], start: usize, is_first_record: bool) -> Token {
        let mut index = skip_space(data, start);
        if self == Self::Array {
            let has_comma = !is_first_record && data.get(index) == Some(&b',');
            index = skip_space(data, index + usize::from(has_comma));
            match data.get(index) {
                None => return Token::Incomplete,
                Some(b']') if skip_space(data, index + 1) == data.len() => return Token::End,
                Some(b']') => return Token::Invalid((index + 1, "data follows the array".into())),
                Some(_) if !has_comma && !is_first_record => {
                    return Token::Invalid((index, "expected `,` or `]`".into()));
                }
                Some(_) => {}
            }
        }
        match data.get(index) {
            None => Token::End,
            Some(b'{') => match find_object_end(data, index) {
                Ok(end) => Token::Object(index..end),
                Err((index, _)) if is_truncation(data, index) => Token::Incomplete,
                Err(error) => Token::Invalid(error),
            },
            Some(_) => Token::Invalid((index, "each record must be an object".into())),
        }
    }

    /// Returns the end of the last complete record in `data`. If the first record is invalid,
    /// returns `data.len()`, so that a worker reports the error.
    pub fn find_block_end(self, data: &[u8], is_first_block: bool) -> Option<usize> {
        let (start, mut end) = (self.get_opening_length(data, is_first_block), None);
        loop {
            match self.scan_record(data, end.unwrap_or(start), is_first_block && end.is_none()) {
                Token::Object(range) => end = Some(range.end),
                Token::Invalid(_) => return end.or(Some(data.len())),
                Token::End | Token::Incomplete => return end,
            }
        }
    }
}
