//! Parses the output of WikiExtractor: `<doc id="…" url="…" title="…">`, text lines, and `</doc>`.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem;

const START_TAG: &[u8] = b"<doc id=\"";
const END_TAG: &[u8] = b"</doc>";

/// A range of a block.
#[derive(Debug, PartialEq, Eq)]
pub enum Segment {
    /// A document, and the range of its text relative to its start.
    Document(Range<usize>, Range<usize>),
    /// Blank lines between documents.
    Blank(Range<usize>),
    /// The index of a malformed document, and the reason.
    Malformed(usize, &'static str),
}

/// Whether `prefix` starts with a document's start tag.
pub fn starts_document(prefix: &[u8]) -> bool {
    let line = prefix.trim_ascii_start().lines().next().unwrap_or_default();
    is_start_tag(line)
}

fn is_start_tag(line: &[u8]) -> bool {
    line.starts_with(START_TAG) && get_attribute(line, "title").is_some()
}

/// Returns the attribute `name` of the start tag on the first line of `document`, still escaped.
pub fn get_attribute<'a>(document: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let tag = document.lines().next()?.trim_ascii_end();
    let (_, value) = tag.split_once_str(&format!(" {name}=\""))?;
    match name {
        // The title is the last attribute, and can contain unescaped quotes.
        "title" => value.strip_suffix(b"\">"),
        _ => Some(value.split_once_str("\"")?.0),
    }
}

/// Returns the index after the line of the last end tag in `data`.
pub fn find_last_document_end(data: &[u8]) -> Option<usize> {
    memmem::rfind_iter(data, b"\n</doc>").find_map(|index| {
        let line = data[index + 1..].lines_with_terminator().next()?;
        (line.ends_with(b"\n") && line.trim_ascii_end() == END_TAG)
            .then_some(index + 1 + line.len())
    })
}

/// Returns the segment at `start`, which must be less than `data.len()`, and the index after it.
pub fn parse_segment(data: &[u8], start: usize) -> (Segment, usize) {
    let mut lines = data[start..].lines_with_terminator();
    let first_line = lines.next().unwrap_or_default();
    let mut index = start + first_line.len();
    if first_line.trim_ascii().is_empty() {
        return (Segment::Blank(start..index), index);
    }
    let has_start_tag = is_start_tag(first_line);
    let mut title = get_attribute(first_line, "title");
    let mut text = first_line.len()..first_line.len();
    let is_end_tag = first_line.trim_ascii_end() == END_TAG;
    for line in lines.take_while(|_| !is_end_tag) {
        if is_start_tag(line) {
            break;
        }
        index += line.len();
        let content = line.trim_ascii_end();
        if content == END_TAG {
            if has_start_tag {
                return (Segment::Document(start..index, text), index);
            }
            break;
        }
        // The first line repeats the title. As in a dump, it is not part of the text.
        if title.take() == Some(content) || content.is_empty() && text.is_empty() {
            text = index - start..index - start;
        } else if !content.is_empty() {
            text.end = index - start - (line.len() - content.len());
        }
    }
    let reason = match has_start_tag {
        true => "malformed document: it has no </doc>",
        false => "malformed document: it has no <doc> tag with an id and a title",
    };
    (Segment::Malformed(start, reason), index)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse_segments(data: &[u8], mut index: usize) -> Vec<Segment> {
        let mut segments = Vec::new();
        while index < data.len() {
            let (segment, end) = parse_segment(data, index);
            assert!(end > index);
            if let Segment::Document(document, text) = &segment {
                assert!(data[document.clone()].get(text.clone()).is_some());
            }
            segments.push(segment);
            index = end;
        }
        segments
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn segments_are_independent_of_block_boundary(
            source in r#"(<doc id="1" title="a">\n|</doc>\n|</doc>|<doc id="|\n|\r\n|a\n|[ İ">])*"#,
            length in 0..400usize,
        ) {
            let data = source.as_bytes();
            let end = find_last_document_end(&data[..length.min(data.len())]).unwrap_or(0);
            let mut actual = parse_segments(&data[..end], 0);
            actual.extend(parse_segments(data, end));
            prop_assert_eq!(actual, parse_segments(data, 0));
        }
    }
}
