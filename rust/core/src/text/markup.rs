//! Non-token separators between the words of a sentence: spaces, the line breaks of hard-wrapped
//! text, and the inline markup of HTML, Markdown, wikitext, BBCode and LaTeX.

use bstr::ByteSlice;

use super::{chars, wrapping};

/// The maximum length of a tag or of a link's target, in bytes.
pub const MAX_TAG_LENGTH: usize = 320;
/// The maximum length of an entity, a LaTeX command or a run of emphasis characters.
const MAX_NAME_LENGTH: usize = 12;

/// Tags that end the context of a word.
const BLOCK_TAGS: &str = "p div li ul ol dl dt dd td th tr table caption h1 h2 h3 h4 h5 h6 hr title \
    body head html blockquote pre section article header footer figcaption option button doc";
const BBCODE_TAGS: &str = "b i u url color size font";

/// Whether `c` separates tokens on one line. An invalid UTF-8 byte does.
#[inline(always)]
pub fn is_gap(c: char) -> bool {
    c == ' '
        || !c.is_ascii_graphic()
            && !is_break(c)
            && (c.is_whitespace() || chars::is_invisible(c) || matches!(c, '\u{200b}' | '\u{fffd}'))
}

/// Whether `c` is a line break or a tab.
pub fn is_break(c: char) -> bool {
    matches!(c, '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// An HTML or XML tag.
pub struct Tag<'a> {
    /// The element name.
    pub name: &'a [u8],
    /// Whether it is an end tag.
    pub is_closing: bool,
    /// The length in bytes, with the angle brackets.
    pub length: usize,
}

impl<'a> Tag<'a> {
    /// Parses the tag that `text` starts with.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let text = text[..text.len().min(MAX_TAG_LENGTH)].strip_prefix(b"<")?;
        let is_closing = text.starts_with(b"/");
        let content = &text[usize::from(is_closing)..];
        content.first().filter(|byte| byte.is_ascii_alphabetic())?;
        let end = memchr::memchr2(b'<', b'>', content).filter(|&end| content[end] == b'>')?;
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_:".contains(c);
        let (name, attributes) = content[..end].split_at(chars::skip_while(content, 0, is_in_name));
        let is_tag = matches!(attributes.trim_ascii(), b"" | b"/")
            || attributes[0].is_ascii_whitespace() && attributes.contains(&b'=');
        is_tag.then_some(Self {
            name,
            is_closing,
            length: end + 2 + usize::from(is_closing),
        })
    }

    /// Whether the element name is one of the space-delimited `names`.
    pub fn is_one_of(&self, names: &str) -> bool {
        is_one_of(self.name, names)
    }
}

fn is_one_of(name: &[u8], names: &str) -> bool {
    (names.as_bytes().split(|&byte| byte == b' '))
        .any(|candidate| candidate.eq_ignore_ascii_case(name))
}

/// Returns the last index of `byte` among the `max_distance` bytes before `end`.
fn find_last_byte(text: &[u8], end: usize, byte: u8, max_distance: usize) -> Option<usize> {
    let start = end.saturating_sub(max_distance);
    memchr::memrchr(byte, &text[start..end]).map(|index| start + index)
}

/// Returns the start of the tag that ends at `end`.
pub fn find_tag_start(text: &[u8], end: usize) -> Option<usize> {
    let start = find_last_byte(text, end, b'<', MAX_TAG_LENGTH)?;
    (start + Tag::parse(&text[start..])?.length == end).then_some(start)
}

/// Returns the character that the HTML entity at the start of `text` encodes, and its length.
fn parse_entity(text: &[u8]) -> Option<(char, usize)> {
    let length = text
        .iter()
        .take(MAX_NAME_LENGTH)
        .position(|&byte| byte == b';')?
        + 1;
    let decoded = html_escape::decode_html_entities(text[..length].to_str().ok()?);
    let mut characters = decoded.chars();
    (characters.next().filter(|_| characters.next().is_none())).map(|c| (c, length))
}

/// Returns the punctuation that starts at `index` and its length. An entity is decoded, and a
/// block tag is a line break.
pub fn read_punctuation(text: &[u8], index: usize) -> Option<(char, usize)> {
    let remainder = &text[index..];
    let decoded = match remainder.first()? {
        b'&' => parse_entity(remainder),
        b'<' => Tag::parse(remainder).map(|tag| ('\n', tag.length)),
        _ => None,
    };
    decoded.or_else(|| chars::decode_first(remainder))
}

/// Returns the punctuation that ends at `end`, like [`read_punctuation`].
pub fn read_punctuation_back(text: &[u8], end: usize) -> Option<(char, usize)> {
    let start = match text[..end].last()? {
        b';' => find_last_byte(text, end, b'&', MAX_NAME_LENGTH),
        b'>' => find_tag_start(text, end),
        _ => None,
    };
    let decoded = start
        .and_then(|start| read_punctuation(text, start).filter(|entry| start + entry.1 == end));
    decoded.or_else(|| chars::decode_last(&text[..end]))
}

/// One item of inline markup.
struct Markup {
    length: usize,
    /// Whether it separates words. `<b>` does not, and `&nbsp;` does.
    is_separator: bool,
}

/// Parses the inline markup that starts at `index`.
fn parse_markup(text: &[u8], index: usize) -> Option<Markup> {
    let remainder = &text[index..text.len().min(index + MAX_TAG_LENGTH)];
    let name = &remainder[..remainder.len().min(MAX_NAME_LENGTH)];
    let is_space = |index: usize| {
        text.get(index)
            .is_none_or(|&byte| chars::is_space_byte(byte))
    };
    let (length, is_separator) = match *remainder {
        [b'<', b'!', b'-', b'-', ..] => (remainder.find("-->")? + 3, true),
        [b'<', ..] => {
            let tag = Tag::parse(remainder).filter(|tag| !tag.is_one_of(BLOCK_TAGS))?;
            (
                tag.length,
                !tag.is_one_of("b i u em strong span a font wbr"),
            )
        }
        [b'&', ..] => {
            let (c, length) = parse_entity(remainder).filter(|entity| is_gap(entity.0))?;
            (length, !chars::is_invisible(c))
        }
        [first @ (b'*' | b'_'), ..] | [first @ b'~', b'~', ..] | [first @ b'\'', b'\'', ..] => {
            let length = name.iter().take_while(|&&byte| byte == first).count();
            // Between spaces, it is a bullet, a rule or an operator.
            if is_space(index.wrapping_sub(1)) && is_space(index + length) {
                return None;
            }
            (length, false)
        }
        [b'[', b'[', ..] | [b']', b']', ..] => (2, true),
        [b']', b'(', ..] => (memchr::memchr(b')', remainder)? + 1, true),
        // A letter after the bracket belongs to the same word, as in "[t]he".
        [b']', next, ..] if next.is_ascii_alphabetic() => return None,
        [b']' | b'}', ..] => (1, true),
        [b'[', ..] => {
            let end = memchr::memchr(b']', remainder)?;
            let content = remainder[1..end]
                .strip_prefix(b"/")
                .unwrap_or(&remainder[1..end]);
            let is_footnote = matches!(content, [b'^' | b'0'..=b'9', digits @ ..]
                if digits.len() < 3 && digits.iter().all(u8::is_ascii_digit));
            let is_tag = is_one_of(content.split(|&byte| byte == b'=').next()?, BBCODE_TAGS);
            // As in "her[citation needed] book".
            let is_annotation = content.contains(&b' ')
                && !is_space(index.wrapping_sub(1))
                && remainder.get(end + 1) != Some(&b'(');
            (is_footnote || is_annotation || is_tag).then_some((end + 1, true))?
        }
        [b'\\', ..] => {
            let end = chars::skip_while(name, 1, |c| c.is_ascii_lowercase());
            (name.get(end) == Some(&b'{')).then_some((end + 1, true))?
        }
        _ => return None,
    };
    Some(Markup {
        length,
        is_separator,
    })
}

/// Parses the inline markup that ends at `end`.
fn parse_markup_back(text: &[u8], end: usize) -> Option<Markup> {
    let parse_markup_at = |start: Option<usize>| {
        parse_markup(text, start?).filter(|markup| start == end.checked_sub(markup.length))
    };
    let find_previous_byte = |byte, max_distance| find_last_byte(text, end, byte, max_distance);
    match *text[..end].last()? {
        b'>' => parse_markup_at(find_previous_byte(b'<', MAX_TAG_LENGTH)),
        b';' => parse_markup_at(find_previous_byte(b'&', MAX_NAME_LENGTH)),
        b'{' => parse_markup_at(find_previous_byte(b'\\', MAX_NAME_LENGTH)),
        b')' => parse_markup_at(find_previous_byte(b']', MAX_TAG_LENGTH)),
        b']' => parse_markup_at(find_previous_byte(b'[', MAX_TAG_LENGTH))
            .or_else(|| parse_markup_at(Some(end - 1)))
            .or_else(|| parse_markup_at(end.checked_sub(2))),
        b'}' => parse_markup_at(Some(end - 1)),
        // The bracket opens a link or an editorial insertion around the word after it.
        b'[' => Some(Markup {
            length: 1,
            is_separator: true,
        }),
        last @ (b'*' | b'_' | b'~' | b'\'') => {
            let preceding_bytes = text[..end].iter().rev().take(MAX_NAME_LENGTH);
            parse_markup_at(Some(
                end - preceding_bytes.take_while(|&&byte| byte == last).count(),
            ))
        }
        _ => None,
    }
}

/// Returns the end of the spaces, soft line breaks and inline markup that start at `index`. It
/// stops at or soon after `limit`.
pub fn skip_gap(text: &[u8], mut index: usize, limit: usize) -> usize {
    while index < limit
        && let Some((c, length)) = chars::decode_first(&text[index..])
    {
        let next_index = match c {
            _ if is_gap(c) => Some(index + length),
            '\n' | '\r' => wrapping::skip_soft_break(text, index),
            _ => parse_markup(text, index).map(|markup| index + markup.length),
        };
        let Some(next_index) = next_index else { break };
        index = next_index;
    }
    index
}

/// Returns the start of the gap that ends at `end`. It stops at or soon before `limit`.
pub fn skip_gap_back(text: &[u8], mut end: usize, limit: usize) -> usize {
    while end > limit
        && let Some((c, length)) = chars::decode_last(&text[..end])
    {
        let previous_end = match c {
            _ if is_gap(c) => Some(end - length),
            '\n' | '\r' | '\t' | '#' | '/' => wrapping::skip_soft_break_back(text, end),
            _ => (parse_markup_back(text, end).map(|markup| end - markup.length))
                .or_else(|| wrapping::skip_soft_break_back(text, end).filter(|_| c == '>')),
        };
        let Some(previous_end) = previous_end else {
            break;
        };
        end = previous_end;
    }
    end
}

/// Returns the end of the markup at `index` that can occur inside a word, as in `<b>T</b>he`.
pub fn skip_inside_word(text: &[u8], mut index: usize) -> usize {
    let limit = index + MAX_TAG_LENGTH;
    while let Some(markup) =
        parse_markup(text, index).filter(|markup| !markup.is_separator && index < limit)
    {
        index += markup.length;
    }
    index
}

/// Returns the start of the word-internal markup that ends at `end`.
pub fn skip_inside_word_back(text: &[u8], mut end: usize) -> usize {
    let limit = end.saturating_sub(MAX_TAG_LENGTH);
    while let Some(markup) =
        parse_markup_back(text, end).filter(|markup| !markup.is_separator && end > limit)
    {
        end -= markup.length;
    }
    end
}
