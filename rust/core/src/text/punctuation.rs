//! The punctuation around sentence boundaries.

use super::{chars, markup};

#[inline]
pub fn is_terminator(c: char) -> bool {
    matches!(c, '.' | '!' | '?' | '…')
}

#[inline]
pub fn is_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{2028}' | '\u{2029}')
}

#[inline]
pub fn is_gap(c: char) -> bool {
    c.is_whitespace() && !is_break(c)
}

#[inline]
pub fn is_closing_punctuation(c: char) -> bool {
    matches!(
        c,
        '"' | '\'' | '”' | '’' | '»' | '›' | ')' | ']' | '}' | '*' | '_'
    ) || chars::is_invisible(c)
}

#[inline]
pub fn is_opening_punctuation(c: char) -> bool {
    matches!(
        c,
        '"' | '\''
            | '`'
            | '“'
            | '‘'
            | '„'
            | '«'
            | '‹'
            | '('
            | '['
            | '¿'
            | '¡'
            | '-'
            | '–'
            | '—'
            | '*'
            | '_'
            | '•'
    ) || chars::is_invisible(c)
}

/// Whether only whitespace or a colon precedes `index` in its line, as before a list item number.
pub fn is_line_start(text: &[u8], index: usize) -> bool {
    let end = chars::skip_back_while(text, index, is_gap);
    chars::decode_last(&text[..end]).is_none_or(|(c, _)| is_break(c) || c == ':' && end < index)
}

/// Returns the index after the trailers of a sentence that ends at `index`: footnote references
/// such as `[12]`, and closing quotes or brackets between spaces, as in tokenized text.
#[inline]
pub fn skip_trailers(text: &[u8], mut index: usize) -> usize {
    loop {
        let start = chars::skip_while(text, index, is_gap);
        let end = match chars::decode_first(&text[start..]) {
            Some(('[', _)) => {
                let end = chars::skip_while(text, start + 1, |c| c.is_ascii_digit());
                if text.get(end) != Some(&b']') {
                    return index;
                }
                end + 1
            }
            Some((c, _))
                if is_closing_punctuation(c)
                    && c != '*'
                    && !chars::decode_last(&text[..index])
                        .is_some_and(|(c, _)| is_closing_punctuation(c)) =>
            {
                let end = chars::skip_while(text, start, is_closing_punctuation);
                if !chars::decode_first(&text[end..]).is_none_or(|(c, _)| c.is_whitespace()) {
                    return index;
                }
                end
            }
            _ => return index,
        };
        index = end;
    }
}

/// Returns the start of the closing quotes, brackets, tags and footnote references that end at
/// `end`.
pub fn skip_trailers_back(text: &[u8], mut end: usize) -> usize {
    loop {
        let start = match chars::decode_last(&text[..end]) {
            Some(('>', _)) => markup::find_tag_start(text, end),
            Some((']', _)) => {
                let start = chars::skip_back_while(text, end - 1, |c| c.is_ascii_digit());
                Some(if text[..start].ends_with(b"[") {
                    start - 1
                } else {
                    end - 1
                })
            }
            Some((c, length)) if is_closing_punctuation(c) || is_gap(c) => Some(end - length),
            _ => None,
        };
        let Some(start) = start else { return end };
        end = start;
    }
}
