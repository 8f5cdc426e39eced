//! Removes templates, tables, tags and link syntax in one pass.
//!
//! Text is copied to the output immediately. A construct records the output length when it opens
//! and truncates the output when it closes, so an unclosed one loses no text and needs no second
//! pass.

use super::site::Site;
use super::templates::{fold_name, render_template};

/// Tags whose content is not prose, then one whose content is not markup.
const OPAQUE_TAGS: [&str; 19] = [
    "ref",
    "references",
    "math",
    "chem",
    "ce",
    "gallery",
    "imagemap",
    "timeline",
    "score",
    "graph",
    "syntaxhighlight",
    "source",
    "pre",
    "table",
    "hiero",
    "mapframe",
    "templatedata",
    "includeonly",
    "nowiki",
];
const MEDIA_EXTENSIONS: [&str; 12] = [
    "jpg", "jpeg", "png", "gif", "svg", "tif", "tiff", "webp", "ogg", "ogv", "webm", "pdf",
];
/// MediaWiki's own nesting limit.
const MAX_DEPTH: usize = 100;
/// The maximum distance in bytes between the quotes that open and close bold inside a word.
const MAX_BOLD_LENGTH: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Construct {
    Template,
    Parameter,
    Table,
    Link,
    External,
}

struct Stripper<'a> {
    site: &'a Site,
    output: &'a mut String,
    stack: Vec<(Construct, usize)>,
    /// The tags that have no closing tag in the remaining source.
    unclosed: [bool; OPAQUE_TAGS.len()],
    /// Whether italics and bold are open on the current line.
    is_italic: bool,
    is_bold: bool,
}

/// Writes `source` to `output` without its inline markup.
pub fn strip_markup(mut source: &str, site: &Site, output: &mut String) {
    output.clear();
    let mut stripper = Stripper {
        site,
        output,
        stack: Vec::new(),
        unclosed: Default::default(),
        is_italic: false,
        is_bold: false,
    };
    let is_special =
        |byte: u8| matches!(byte, b'{' | b'}' | b'[' | b']' | b'|' | b'<' | b'\'' | b'_');
    while let Some(index) = source.bytes().position(is_special) {
        stripper.output.push_str(&source[..index]);
        if (stripper.is_italic || stripper.is_bold) && source[..index].contains('\n') {
            (stripper.is_italic, stripper.is_bold) = (false, false);
        }
        source = &source[index..];
        let consumed = stripper.parse_construct(source).unwrap_or_else(|| {
            stripper.output.push_str(&source[..1]);
            1
        });
        source = &source[consumed..];
    }
    stripper.output.push_str(source);
}

impl Stripper<'_> {
    /// Processes the markup at the start of `remainder`. Returns its length, or `None` if it is
    /// text.
    fn parse_construct(&mut self, remainder: &str) -> Option<usize> {
        let innermost = self.stack.last().map(|entry| entry.0);
        let is_line_start = || {
            self.output
                .bytes()
                .rev()
                .take(16)
                .find(|byte| !b" \t:".contains(byte))
                .is_none_or(|byte| byte == b'\n')
        };
        match remainder.as_bytes() {
            [b'{', b'{', b'{', next, ..] if !b"{|".contains(next) => {
                self.open_construct(Construct::Parameter, 3)
            }
            [b'{', b'{', ..] => self.open_construct(Construct::Template, 2),
            [b'}', b'}', b'}', ..] if innermost == Some(Construct::Parameter) => {
                self.discard_construct(&[Construct::Parameter], 3)
            }
            [b'}', b'}', ..] => {
                let text = (self.stack.last())
                    .filter(|entry| entry.0 == Construct::Template)
                    .and_then(|entry| {
                        render_template(&self.output[entry.1..], &self.site.templates)
                    });
                self.discard_construct(&[Construct::Template, Construct::Parameter], 2);
                self.output.extend(text);
                Some(2)
            }
            [b'{', b'|', ..] if is_line_start() => self.open_construct(Construct::Table, 2),
            [b'|', b'}', b'}', ..] => None,
            [b'|', b'}', ..] if is_line_start() => self.discard_construct(&[Construct::Table], 2),
            [b'[', b'[', ..] => self.open_construct(Construct::Link, 2),
            [b'[', ..]
                if ["http://", "https://", "ftp://", "//"]
                    .iter()
                    .any(|start| remainder[1..].starts_with(start)) =>
            {
                self.open_construct(
                    Construct::External,
                    remainder
                        .find([' ', ']', '\n', '<', '}'])
                        .unwrap_or(remainder.len()),
                )
            }
            [b']', ..] if innermost == Some(Construct::External) => self.stack.pop().map(|_| 1),
            [b']', b']', ..] => {
                if let Some((_, start)) = self.stack.pop_if(|entry| entry.0 == Construct::Link) {
                    let hidden_length = self.measure_hidden_prefix(&self.output[start..]);
                    self.output.replace_range(start..start + hidden_length, "");
                }
                Some(2)
            }
            [b'\'', b'\'', ..] => Some(self.parse_quotes(remainder)),
            [b'_', b'_', ..] => {
                let length = remainder[2..].find(|c: char| !c.is_uppercase())?;
                (length > 0 && remainder[2 + length..].starts_with("__")).then_some(length + 4)
            }
            [b'<', b'!', b'-', b'-', ..] => {
                Some(remainder.find("-->").map_or(remainder.len(), |end| end + 3))
            }
            [b'<', ..] => self.parse_tag(remainder),
            _ => None,
        }
    }

    /// Consumes the quotes of italics or bold, and appends the apostrophe that they can include.
    fn parse_quotes(&mut self, remainder: &str) -> usize {
        let suffix = remainder.trim_start_matches('\'');
        let quote_count = remainder.len() - suffix.len();
        let opens_bold = || {
            let line = suffix
                .bytes()
                .take(MAX_BOLD_LENGTH)
                .take_while(|&byte| byte != b'\n');
            memchr::memmem::find(&suffix.as_bytes()[..line.count()], b"'''")
                .is_some_and(|index| suffix[..index].ends_with(char::is_alphanumeric))
        };
        // As in ''Hamlet'''s: the end of italics, then an apostrophe.
        let is_suffixed = quote_count == 3
            && self.is_italic
            && !self.is_bold
            && suffix.starts_with(char::is_alphabetic)
            && self.output.ends_with(|c: char| !c.is_whitespace())
            && !opens_bold();
        let markup_count = quote_count - usize::from(quote_count == 4 || is_suffixed);
        self.is_italic ^= markup_count != 3;
        self.is_bold ^= markup_count != 2;
        if markup_count < quote_count {
            self.output.push('\'');
        }
        quote_count
    }

    fn open_construct(&mut self, kind: Construct, length: usize) -> Option<usize> {
        if self.stack.len() == MAX_DEPTH {
            self.stack.remove(0);
        }
        self.stack.push((kind, self.output.len()));
        Some(length)
    }

    /// Closes the innermost construct of one of `kinds`, and discards its content.
    fn discard_construct(&mut self, kinds: &[Construct], length: usize) -> Option<usize> {
        if let Some(index) = self
            .stack
            .iter()
            .rposition(|entry| kinds.contains(&entry.0))
        {
            self.output.truncate(self.stack[index].1);
            self.stack.truncate(index);
        }
        Some(length)
    }

    /// Returns the length of the prefix of `link` that is not rendered.
    fn measure_hidden_prefix(&self, link: &str) -> usize {
        let (target, label) = link.split_once('|').unwrap_or((link, ""));
        if let Some((prefix, name)) = target.split_once(':').filter(|parts| !parts.0.is_empty()) {
            let suffix = name.trim_end().rsplit('.').next().unwrap_or_default();
            let code = prefix.split('-').next().unwrap_or_default();
            let is_language_link = label.is_empty()
                && (matches!(code.len(), 2 | 3) || code == "simple")
                && code.bytes().all(|byte| byte.is_ascii_lowercase());
            // Wikis have aliases of the file namespace that the dump does not list.
            let is_media = name.contains('.')
                && MEDIA_EXTENSIONS
                    .iter()
                    .any(|extension| suffix.eq_ignore_ascii_case(extension));
            if is_language_link
                || is_media
                || self.site.hidden_prefixes.contains(&fold_name(prefix))
            {
                return link.len();
            }
        }
        if label.is_empty() {
            usize::from(link.starts_with(':'))
        } else {
            target.len() + 1
        }
    }

    fn parse_tag(&mut self, remainder: &str) -> Option<usize> {
        let inner = remainder[1..].strip_prefix('/').unwrap_or(&remainder[1..]);
        let (name, attributes) = inner.split_at(inner.find(|c: char| !c.is_ascii_alphanumeric())?);
        let end = remainder[1..].find(['<', '>'])? + 2;
        let is_tag = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && attributes.starts_with([' ', '/', '>', '\n']);
        if !is_tag || !remainder[..end].ends_with('>') || end > 1000 {
            return None;
        }
        if ["br", "p", "li", "div"]
            .iter()
            .any(|block_tag| name.eq_ignore_ascii_case(block_tag))
        {
            self.output.push(' ');
        }
        let is_start_tag = !remainder.starts_with("</") && !remainder[..end].ends_with("/>");
        let opaque_index = OPAQUE_TAGS
            .iter()
            .position(|tag| name.eq_ignore_ascii_case(tag));
        let Some(index) = opaque_index.filter(|&index| is_start_tag && !self.unclosed[index])
        else {
            return Some(end);
        };
        let closing = memchr::memchr_iter(b'<', &remainder.as_bytes()[end..]).find_map(|offset| {
            let (closing_name, suffix) = remainder[end + offset..]
                .strip_prefix("</")?
                .split_at_checked(name.len())?;
            let suffix = suffix
                .trim_start()
                .strip_prefix('>')
                .filter(|_| closing_name.eq_ignore_ascii_case(name))?;
            Some((end + offset, remainder.len() - suffix.len()))
        });
        self.unclosed[index] = closing.is_none();
        let (content_end, tag_end) = closing.unwrap_or((end, end));
        if OPAQUE_TAGS[index] == "nowiki" {
            self.output.push_str(&remainder[end..content_end]);
        }
        Some(tag_end)
    }
}
