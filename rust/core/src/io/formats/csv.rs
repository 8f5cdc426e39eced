//! Rows of CSV and TSV, as spans: a rewritten row keeps every byte outside the requested cells.
//!
//! Quoting follows RFC 4180. TSV is often written without quoting, so there a quote is significant
//! only if it encloses a complete cell and does not merge cells or rows that fit the header.

use std::ops::Range;

use bstr::ByteSlice;

use super::fields::Fields;
use super::metadata::MetadataField;
use crate::Result;
use crate::error::Message;
use crate::io::input::{Format, Input};

/// The maximum distance between the quotes of a TSV cell.
const MAX_QUOTED_TSV_LENGTH: usize = 16 << 20;
/// The maximum number of title and blank rows above the header.
const MAX_TITLE_ROWS: usize = 50;
/// The number of rows, and of bytes, from which a table is detected in plain text.
const DETECTION_ROWS: usize = 30;
const DETECTION_LENGTH: usize = 1 << 18;

/// A table's header.
#[derive(Debug, Default)]
pub struct Columns {
    /// The bytes up to the first row of data.
    pub header: Vec<u8>,
    /// The names of the columns.
    pub names: Vec<String>,
    /// The cell delimiter.
    pub delimiter: u8,
    /// The index of each requested column.
    indices: Vec<usize>,
    /// The index of each metadata column.
    metadata_indices: Vec<usize>,
}

/// One row. Reused between rows.
#[derive(Debug, Default)]
pub struct Row {
    /// Its byte range, including the line ending.
    pub span: Range<usize>,
    cells: Vec<Cell>,
    has_invalid_quote: bool,
}

#[derive(Debug)]
struct Cell {
    /// The range from the row's start, quotes included.
    range: Range<usize>,
    is_quoted: bool,
}

impl Cell {
    fn push_text(&self, raw_row: &[u8], output: &mut Vec<u8>) {
        match &raw_row[self.range.clone()] {
            [_, inner @ .., _] if self.is_quoted => inner.replace_into("\"\"", "\"", output),
            text => output.extend_from_slice(text),
        }
    }
}

impl Row {
    /// Returns the trimmed text of each cell.
    fn decode_cells(&self, data: &[u8]) -> Vec<String> {
        let decode_cell = |cell: &Cell| {
            let mut text = Vec::new();
            cell.push_text(&data[self.span.clone()], &mut text);
            text.to_str_lossy().trim().to_owned()
        };
        self.cells.iter().map(decode_cell).collect()
    }
}

/// Returns the index after the quote that closes the one at `start`.
fn find_quote_end(data: &[u8], start: usize) -> Option<usize> {
    let mut index = start + 1;
    loop {
        index += memchr::memchr(b'"', &data[index..])? + 1;
        if data.get(index) != Some(&b'"') {
            return Some(index);
        }
        index += 1;
    }
}

/// Returns the index of the column `field`. Without an exact match, case is ignored, and dotted
/// and dotless i are equal.
fn find_column(names: &[String], field: &str) -> Option<usize> {
    let fold_case = |name: &str| name.to_uppercase().replace('İ', "I");
    let exact_index = names.iter().position(|name| name == field);
    exact_index.or_else(|| {
        names
            .iter()
            .position(|name| fold_case(name) == fold_case(field))
    })
}

impl Columns {
    fn with_delimiter(delimiter: u8) -> Self {
        Self {
            delimiter,
            ..Self::default()
        }
    }

    /// Reads the header at the start of `prefix`. Spreadsheets in many countries write CSV with
    /// semicolons, so the delimiter is the one that yields the columns `fields`.
    pub fn from_prefix(prefix: &[u8], input: &Input, fields: &[String]) -> Result<Self> {
        let delimiters: &[u8] = if input.format == Format::Tsv {
            b";,\t"
        } else {
            b"|\t;,"
        };
        let candidates = delimiters
            .iter()
            .map(|&delimiter| Self::with_delimiter(delimiter).find_header(prefix, fields));
        let mut best_match = candidates
            .max_by_key(|table| (table.indices.len(), table.names.len()))
            .unwrap_or_default();
        for field in fields {
            best_match.require_column(input, field, "field")?;
        }
        // Two spellings of a name can select one column.
        for index in std::mem::take(&mut best_match.indices) {
            if !best_match.indices.contains(&index) {
                best_match.indices.push(index);
            }
        }
        Ok(best_match)
    }

    /// Selects the columns whose cells `read_fields` returns as metadata.
    pub fn select_metadata(&mut self, input: &Input, fields: &[MetadataField]) -> Result<()> {
        self.metadata_indices = fields
            .iter()
            .map(|field| self.require_column(input, &field.path, &field.parameter))
            .collect::<Result<_>>()?;
        Ok(())
    }

    /// Returns the index of the column `field`, or an error that refers to `parameter`.
    fn require_column(&self, input: &Input, field: &str, parameter: &str) -> Result<usize> {
        find_column(&self.names, field).ok_or_else(|| {
            let names: String = self.names.join(", ").chars().take(500).collect();
            let template = "has no column '{field}' in its header; set {0} to one of: {names}";
            let message = Message::new(template, &[parameter])
                .with_value("field", field)
                .with_value("names", names);
            input.create_error(message)
        })
    }

    /// Selects the first row that contains one of `fields` and has only titles above it. A title
    /// row has text in fewer cells than the header. The fallback is the first row that is not
    /// blank.
    fn find_header(mut self, prefix: &[u8], fields: &[String]) -> Self {
        let (mut row, mut title_width, mut header) = (Row::default(), 0, None);
        for _ in 0..=MAX_TITLE_ROWS {
            if self
                .parse_row(prefix, row.span.end, true, &mut row)
                .is_none()
            {
                break;
            }
            let names = row.decode_cells(prefix);
            if names.iter().all(String::is_empty) || prefix[row.span.clone()].starts_with(b"sep=") {
                continue;
            }
            // The first column of a data frame's header has no name.
            let width = 1 + names[1..].iter().filter(|name| !name.is_empty()).count();
            if width > title_width {
                title_width = width;
                self.indices = fields
                    .iter()
                    .filter_map(|field| find_column(&names, field))
                    .collect();
                if header.is_none() || !self.indices.is_empty() {
                    header = Some((names, row.span.end));
                }
                if !self.indices.is_empty() {
                    break;
                }
            }
        }
        let (names, end) = header.unwrap_or_default();
        (self.names, self.header) = (names, prefix[..end].to_vec());
        self
    }

    /// Returns the total length and the count of the complete rows in `data`.
    pub fn measure_complete_rows(&self, data: &[u8]) -> (usize, u64) {
        let (mut row, mut end, mut row_count) = (Row::default(), 0, 0);
        while self.parse_row(data, end, false, &mut row).is_some() {
            (end, row_count) = (row.span.end, row_count + 1);
        }
        (end, row_count)
    }

    /// Parses the row at `start` into `row`. Returns `None` at the end of `data` or, unless
    /// `is_complete`, if the row can continue after it.
    pub fn parse_row(
        &self,
        data: &[u8],
        start: usize,
        is_complete: bool,
        row: &mut Row,
    ) -> Option<()> {
        data.get(start)?;
        let is_tsv = self.delimiter == b'\t';
        // Hand-written CSV has spaces around its quoted cells.
        let skip_padding = |index: usize| match is_tsv {
            true => index,
            false => {
                index
                    + data[index..]
                        .iter()
                        .take_while(|&&byte| byte == b' ')
                        .count()
            }
        };
        let ends_cell = |index: usize| {
            data.get(skip_padding(index))
                .is_none_or(|byte| [self.delimiter, b'\r', b'\n'].contains(byte))
        };
        row.cells.clear();
        row.has_invalid_quote = false;
        let mut index = start;
        loop {
            let (cell_start, quote_start, mut quoted_range) = (index, skip_padding(index), None);
            if data.get(quote_start) == Some(&b'"') {
                let limit = match is_tsv {
                    true => data.len().min(index + MAX_QUOTED_TSV_LENGTH),
                    false => data.len(),
                };
                match find_quote_end(&data[..limit], quote_start) {
                    Some(end) if ends_cell(end) => {
                        if !is_tsv
                            || !self.merges_tsv_cells(data, start, index..end, is_complete)?
                        {
                            (index, quoted_range) = (end, Some(quote_start..end));
                        }
                    }
                    None if !is_complete && limit == data.len() => return None,
                    _ => row.has_invalid_quote |= !is_tsv && quote_start == cell_start,
                }
            }
            index += memchr::memchr3(self.delimiter, b'\n', b'\r', &data[index..])
                .unwrap_or(data.len() - index);
            let is_quoted = quoted_range.is_some();
            let range = quoted_range.unwrap_or(cell_start..index);
            row.cells.push(Cell {
                range: range.start - start..range.end - start,
                is_quoted,
            });
            let terminator_length = match data[index..] {
                [] | [b'\r'] if !is_complete => return None,
                [] => 0,
                [b'\r', b'\n', ..] => 2,
                [b'\r' | b'\n', ..] => 1,
                _ => {
                    index += 1;
                    continue;
                }
            };
            row.span = start..index + terminator_length;
            return Some(());
        }
    }

    /// Whether the quotes around `quoted` are literal text: they enclose a tab, and without them
    /// the first line, the last line and most lines of the row have the header's column count.
    /// Returns `None` if the last line can continue after `data`.
    fn merges_tsv_cells(
        &self,
        data: &[u8],
        row_start: usize,
        quoted: Range<usize>,
        is_complete: bool,
    ) -> Option<bool> {
        if self.names.len() < 2 || !data[quoted.clone()].contains(&b'\t') {
            return Some(false);
        }
        let remainder = &data[quoted.end..];
        let line_end =
            memchr::memchr2(b'\n', b'\r', remainder).or(is_complete.then_some(remainder.len()))?;
        let fits_header: Vec<bool> = data[row_start..quoted.end + line_end]
            .split(|byte| matches!(byte, b'\n' | b'\r'))
            .filter(|line| !line.is_empty())
            .map(|line| {
                // A line that starts with a tab, unlike the first, is indented text.
                let is_indented = line[0] == b'\t' && data[row_start] != b'\t';
                !is_indented && memchr::memchr_iter(b'\t', line).count() + 1 == self.names.len()
            })
            .collect();
        let fitting_count = fits_header.iter().filter(|&&fits| fits).count();
        Some(
            fits_header[0]
                && fits_header[fits_header.len() - 1]
                && fitting_count * 2 > fits_header.len(),
        )
    }

    /// Decodes the requested cells of `row`, whose bytes are `raw_row`. Returns false for a blank row.
    pub fn read_fields(
        &self,
        raw_row: &[u8],
        row: &Row,
        fields: &mut Fields,
    ) -> std::result::Result<bool, Message> {
        if row.has_invalid_quote {
            return Err("malformed row: a quote is unclosed, or text follows it; double each quote inside a quoted cell".into());
        }
        let (cell_count, column_count) = (row.cells.len(), self.names.len());
        if cell_count == 1 && raw_row.trim_ascii().is_empty() {
            return Ok(false);
        }
        if cell_count != column_count {
            return Err(format!(
                "malformed row: it has {cell_count} cells and the header {column_count}; quote cells that contain the delimiter"
            ).into());
        }
        fields.clear();
        for cell in self.metadata_indices.iter().map(|&index| &row.cells[index]) {
            cell.push_text(raw_row, &mut fields.bytes);
            // An empty cell is a missing value, unless it is quoted.
            let value = if cell.is_quoted {
                &fields.bytes
            } else {
                fields.bytes.trim_ascii()
            };
            fields
                .metadata
                .push_value((cell.is_quoted || !value.is_empty()).then_some(value));
            fields.bytes.clear();
        }
        for cell in self.indices.iter().map(|&index| &row.cells[index]) {
            let start = fields.bytes.len();
            cell.push_text(raw_row, &mut fields.bytes);
            fields.push_ranges(start..fields.bytes.len(), cell.range.clone());
        }
        Ok(true)
    }

    /// Appends `text` as a cell, quoted if `old_cell` was or if `text` requires it.
    pub fn push_cell(&self, old_cell: &[u8], text: &[u8], output: &mut Vec<u8>) {
        let is_quoted =
            old_cell.starts_with(b"\"") && find_quote_end(old_cell, 0) == Some(old_cell.len());
        if !is_quoted && memchr::memchr3(self.delimiter, b'\n', b'\r', text).is_none() {
            return output.extend_from_slice(text);
        }
        output.push(b'"');
        text.replace_into("\"", "\"\"", output);
        output.push(b'"');
    }
}

/// Returns the delimiter if `prefix` starts with a table rather than prose: a row that names one of
/// `fields`, or rows of equal width whose first row is not punctuated like a sentence.
pub fn detect_delimiter(prefix: &[u8], is_complete: bool, fields: &[String]) -> Option<u8> {
    let is_complete = is_complete && prefix.len() <= DETECTION_LENGTH;
    let data = &prefix[..prefix.len().min(DETECTION_LENGTH)];
    b"\t;,".iter().copied().find(|&delimiter| {
        let (table, mut row) = (Columns::with_delimiter(delimiter), Row::default());
        let mut rows = std::iter::from_fn(|| {
            table.parse_row(data, row.span.end, is_complete, &mut row)?;
            Some((&data[row.span.clone()], row.decode_cells(data)))
        })
        .take(DETECTION_ROWS)
        .filter(|(raw_row, _)| !raw_row.trim_ascii().is_empty() && !raw_row.starts_with(b"sep="));
        let Some((header, names)) = rows.next().filter(|(_, names)| names.len() > 1) else {
            return false;
        };
        let rows: Vec<_> = rows.map(|(_, cells)| cells).collect();
        let fitting_count = rows
            .iter()
            .filter(|cells| cells.len() == names.len())
            .count();
        let is_name = |name: &String| {
            name.split_whitespace().count() <= 3 && !name.ends_with(['.', '!', '?', ',', ':'])
        };
        let has_header =
            names.iter().all(is_name) && names[1..].iter().any(|name| !name.is_empty());
        if has_header
            && fields
                .iter()
                .any(|field| find_column(&names, field).is_some())
        {
            return fitting_count * 2 > rows.len();
        }
        let is_uniform =
            fitting_count == rows.len() && rows.first().is_some_and(|cells| *cells != names);
        if delimiter == b'\t' {
            // Indented paragraphs and numbered sentences contain tabs too.
            let is_label = |name: &String| name.starts_with(char::is_alphabetic);
            return is_uniform && has_header && names.iter().rev().take(2).all(is_label);
        }
        // In prose, a space follows a comma or semicolon.
        let unquoted = header.split_str("\"").step_by(2);
        let is_prose = unquoted
            .into_iter()
            .any(|text| text.contains_str([delimiter, b' ']));
        let ends_lines = names[names.len() - 1].is_empty();
        is_uniform && !is_prose && !ends_lines && (has_header || rows.len() >= 2)
    })
}
