//! Detects URLs and email addresses, which are excluded from tokenization.

use std::ops::Range;

use super::chars;

/// The top-level domains that identify a host name without a scheme. Country codes that are also
/// common words (`de`, `it`, `in`) are omitted, since a missing space after a period is as
/// probable.
const DOMAINS: [&[u8]; 12] = [
    b"com", b"org", b"net", b"edu", b"gov", b"mil", b"info", b"biz", b"io", b"eu", b"tr", b"uk",
];

/// Returns the first link, with any suffix, in `chunk`, which has no ASCII whitespace.
pub fn find_link(chunk: &[u8]) -> Option<Range<usize>> {
    let mut offset = 0;
    while let Some(distance) = chunk[offset..]
        .iter()
        .position(|byte| b":@.".contains(byte))
    {
        let index = offset + distance;
        let link = match chunk[index] {
            b':' => parse_url(chunk, index),
            b'@' => parse_email_address(chunk, index),
            _ => parse_bare_host(chunk, index),
        };
        if let Some(link) = link {
            return Some(link.start..skip_suffix(chunk, link.end));
        }
        offset = index + 1;
    }
    None
}

/// Returns the end of the suffix that an apostrophe at `index` attaches, or `index`.
fn skip_suffix(chunk: &[u8], index: usize) -> usize {
    match chars::decode_first(&chunk[index..]) {
        Some((c, length)) if chars::is_apostrophe(c) => {
            let end = chars::skip_while(chunk, index + length, chars::is_word);
            if end > index + length { end } else { index }
        }
        _ => index,
    }
}

fn parse_url(chunk: &[u8], colon_index: usize) -> Option<Range<usize>> {
    if !chunk[colon_index..].starts_with(b"://") {
        return None;
    }
    let start = chars::skip_back_while(chunk, colon_index, |c| c.is_ascii_alphabetic());
    Some(start..find_url_end(chunk, colon_index + 3))
}

fn parse_email_address(chunk: &[u8], at_index: usize) -> Option<Range<usize>> {
    let start = chars::skip_back_while(chunk, at_index, |c| is_host_char(c) || "_%+".contains(c));
    let end = chars::skip_while(chunk, at_index + 1, is_host_char);
    let end = chars::skip_back_while(chunk, end, |c| c == '.');
    (start < at_index && chunk[at_index..end].contains(&b'.')).then_some(start..end)
}

fn parse_bare_host(chunk: &[u8], dot_index: usize) -> Option<Range<usize>> {
    let left_label = &chunk[chars::skip_back_while(chunk, dot_index, chars::is_word)..dot_index];
    let right_label =
        &chunk[dot_index + 1..chars::skip_while(chunk, dot_index + 1, chars::is_word)];
    let is_uppercase = !left_label.iter().any(u8::is_ascii_lowercase);
    let is_domain = |domain: &&[u8]| {
        right_label == *domain || is_uppercase && right_label.eq_ignore_ascii_case(domain)
    };
    if left_label.is_empty() || right_label.is_empty() {
        return None;
    }
    let start = if left_label.eq_ignore_ascii_case(b"www") {
        dot_index - left_label.len()
    } else if DOMAINS.iter().any(is_domain) {
        chars::skip_back_while(chunk, dot_index, is_host_char)
    } else {
        return None;
    };
    let end = chars::skip_while(chunk, dot_index, is_host_char);
    Some(match chunk.get(end) {
        Some(b'@') => return parse_email_address(chunk, end).or(Some(start..end)),
        Some(b'/' | b':' | b'?' | b'#') => start..find_url_end(chunk, end),
        _ => start..end,
    })
}

fn is_host_char(c: char) -> bool {
    chars::is_word(c) || c == '.' || c == '-'
}

fn find_url_end(chunk: &[u8], offset: usize) -> usize {
    chars::skip_while(chunk, offset, |c| {
        !c.is_whitespace() && !"<>\"“”".contains(c)
    })
}

#[cfg(test)]
mod tests {
    use super::find_link;

    #[test]
    fn find_link_matches_only_urls_and_email_addresses() {
        for (chunk, expected) in [
            ("[king](https://a.org/he)", Some("https://a.org/he)")),
            ("(www.kral.de/anne", Some("www.kral.de/anne")),
            ("help.desk@example.org.", Some("help.desk@example.org")),
            ("king.com'da", Some("king.com'da")),
            ("'king.com'", Some("king.com")),
            ("a.com@b.org", Some("a.com@b.org")),
            ("href=\"http://a.b/c\">he", Some("http://a.b/c")),
            ("geldi.Net", None),
            ("he.She", None),
            ("@king", None),
            ("3.5", None),
        ] {
            assert_eq!(
                find_link(chunk.as_bytes()).map(|span| &chunk[span]),
                expected
            );
        }
    }
}
