//! Excluding matches that are not prose: identifiers, placeholders, paths and links.

use std::ops::Range;

use bstr::ByteSlice;

use super::code_lines::CodeLines;
use super::code_spans::find_code_spans;
use super::lexicon::Lexicon;
use super::links::LinkDetector;
use super::types::Mention;
use super::word::{self, Case};
use crate::text::chars;

/// The number of bytes on each side of a match that are examined for a path or an argument list.
const LOOKAROUND: usize = 128;

/// Names that make `name/word` a path, as opposed to a pair of alternatives.
const DIRECTORY_NAMES: &str =
    "bin data dist doc docs etc home images img lib opt pages src static tests tmp usr var";

/// Detects code in one text. Matches must be passed in text order.
pub struct CodeDetector {
    link_detector: LinkDetector,
    code_lines: CodeLines,
    /// The delimited spans that start after the previous match, in reverse order.
    pending_spans: Option<Vec<Range<usize>>>,
    /// The greatest end of the other delimited spans.
    span_end: usize,
}

impl CodeDetector {
    pub fn new() -> Self {
        Self {
            link_detector: LinkDetector::default(),
            code_lines: CodeLines::new(),
            pending_spans: None,
            span_end: 0,
        }
    }

    /// Whether `mention` is part of code, a path or a link.
    #[inline(always)]
    pub fn is_code(&mut self, lexicon: &Lexicon, text: &[u8], mention: &Mention) -> bool {
        let span = mention.first_word.start..mention.end;
        let pending_spans = self.pending_spans.get_or_insert_with(|| {
            let mut spans = find_code_spans(text);
            spans.reverse();
            spans
        });
        while let Some(code_span) = pending_spans.pop_if(|code_span| code_span.start <= span.start)
        {
            self.span_end = self.span_end.max(code_span.end);
        }
        span.start < self.span_end
            || !is_plain_word(text, span.clone())
                && (self.link_detector.ends_in_link(text, span.clone())
                    || is_identifier(lexicon, text, mention))
            || self.code_lines.contains_offset(text, span.start)
    }
}

/// Whether the two bytes on each side of `span` exclude a link and an identifier.
#[inline(always)]
fn is_plain_word(text: &[u8], span: Range<usize>) -> bool {
    let (Some(&[a, b]), Some(&[c, d])) = (
        text[..span.start].last_chunk(),
        text[span.end..].first_chunk(),
    ) else {
        return false;
    };
    let is_prose_before = (b == b' ') & (a != b'=') & (a != b'{');
    let is_prose_after = (c == b' ') & (d != b'=') & (d != b'}') | (c == b'.') & (d <= b' ');
    is_prose_before & is_prose_after
}

/// Whether the punctuation next to `mention` makes it an identifier or part of a path.
#[inline(never)]
fn is_identifier(lexicon: &Lexicon, text: &[u8], mention: &Mention) -> bool {
    let (start, end) = (mention.first_word.start, mention.end);
    let preceding_text = &text[start.saturating_sub(LOOKAROUND)..start];
    let following_text = &text[end..text.len().min(end + LOOKAROUND)];
    let is_lower = mention.first_word.case == Case::Lower;
    // In "left.he said", a space is missing; in "self.father", the word is an attribute.
    let is_sentence_starter = |word: &[u8]| lexicon.sentence_starters.get(word).is_some();
    let is_operand = match preceding_text {
        [.., b'=', b'=', b' '] | [.., b'=', b'='] => is_lower && preceding_text.len() > 3,
        [.., b'=' | b'{'] | [.., b'=' | b'{', b' '] | [.., b'=', b'"' | b'\''] => {
            !is_markup_argument(preceding_text)
        }
        [.., b'$' | b'\\'] | [.., b'%' | b'$', b'('] | [.., b':', b':'] => true,
        [.., delimiter @ (b'%' | b':')] if following_text.first() == Some(delimiter) => is_lower,
        [.., b' ', b'-', b'-'] | [b'-', b'-'] => is_lower,
        [.., b'a'..=b'z' | b')' | b']', b'-', b'>'] => is_lower,
        [.., b'a'..=b'z' | b')' | b']', b'.'] => {
            is_lower && mention.slot == 0 && !is_sentence_starter(&text[start..end])
        }
        _ => false,
    };
    let has_operator = match following_text {
        [b' ', b'=', b'=', ..] | [b'=', b'=', ..] => is_lower,
        [b'=', ..] | [b' ', b'=', ..] | [b'(', b')', ..] | [b':', b':', ..] => true,
        [b'?', b'.', b'a'..=b'z', ..] => true,
        [b'}', ..] | [b' ', b'}', ..] => !is_markup_argument(preceding_text),
        [b'.', b'a'..=b'z', ..] => {
            mention.slot == 0
                && !is_sentence_starter(
                    &following_text[1..chars::skip_while(following_text, 1, chars::is_word)],
                )
        }
        _ => false,
    };
    is_operand
        || has_operator
        || is_in_path(preceding_text, following_text)
        || is_argument(lexicon, preceding_text, following_text)
}

/// Whether the last brace in `preceding_text` opens the argument of a LaTeX style command.
fn is_markup_argument(preceding_text: &[u8]) -> bool {
    let Some((command, _)) = preceding_text
        .rsplit_once_str("{")
        .filter(|(_, argument)| !argument.contains(&b'}'))
    else {
        return false;
    };
    (command.rsplit_once_str("\\")).is_some_and(|(_, name)| {
        name == b"emph" || name.starts_with(b"text") && name.iter().all(u8::is_ascii_lowercase)
    })
}

/// Whether the word between `preceding_text` and `following_text` is in a path. "he/she" is not.
fn is_in_path(preceding_text: &[u8], following_text: &[u8]) -> bool {
    let is_path_char = |c: char| chars::is_word(c) || "/\\.-_~%+:".contains(c);
    let path_start = chars::skip_back_while(preceding_text, preceding_text.len(), is_path_char);
    let prefix = &preceding_text[path_start..];
    let suffix = &following_text[..chars::skip_while(following_text, 0, is_path_char)];
    let has_extension =
        |name: &[u8]| (name.windows(2)).any(|pair| matches!(pair, [b'.', b'a'..=b'z']));
    let count_bytes = |byte| {
        (prefix.iter().chain(suffix))
            .filter(|&&b| b == byte)
            .count()
    };
    preceding_text[..path_start].ends_with(b"](")
        || (prefix.split_once_str("/")).is_some_and(|(root, _)| {
            DIRECTORY_NAMES
                .split(' ')
                .any(|name| root == name.as_bytes())
        })
        || count_bytes(b'\\') > 0
            && (prefix.contains_str(":\\") || count_bytes(b'\\') > 1 && prefix.ends_with(b"\\"))
        || ["./", "../", "~/"]
            .iter()
            .any(|root| prefix.starts_with_str(root))
        || prefix.starts_with(b"/")
            && count_bytes(b'/') > 1
            && !word::has_word_before(preceding_text, path_start)
        || count_bytes(b'/') > 0
            && (has_extension(prefix) || suffix.ends_with(b"/") && count_bytes(b'/') > 1)
        || has_extension(suffix) && (count_bytes(b'/') > 0 || !suffix.starts_with(b"."))
}

/// Whether the word between `preceding_text` and `following_text` is a complete argument of a call.
fn is_argument(lexicon: &Lexicon, preceding_text: &[u8], following_text: &[u8]) -> bool {
    matches!(following_text.first(), Some(b',' | b')'))
        && matches!(preceding_text.trim_ascii_end().last(), Some(b'(' | b','))
        && preceding_text
            .rsplit_once_str("(")
            .is_some_and(|(callee, arguments)| {
                let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
                let name = &callee[chars::skip_back_while(callee, callee.len(), is_in_name)..];
                // After a lexicon word, parentheses enclose an alternative, as in "his(her) book".
                !name.is_empty()
                    && lexicon.nodes.get(&name.to_ascii_lowercase()).is_none()
                    && !arguments.contains(&b')')
                    && (arguments.split_str(",")).all(|argument| argument.fields().count() <= 1)
            })
}
