//! Formats stripped markup as one paragraph per line.

/// Writes the paragraphs, headings and list items of `stripped` to `output`, one per line.
pub fn format_paragraphs(stripped: &str, output: &mut String) {
    output.clear();
    let mut in_paragraph = false;
    for raw_line in stripped.lines().map(str::trim) {
        let line = match raw_line.as_bytes() {
            [b'=', .., b'='] => raw_line.trim_matches('='),
            [b'-', b'-', b'-', b'-', ..] => raw_line.trim_start_matches('-'),
            // The rows of a table that a template opened.
            [b'|' | b'!', ..] => "",
            _ => raw_line.trim_start_matches(['*', '#', ':', ';']),
        };
        let has_words = line.contains(char::is_alphanumeric);
        let is_prose = has_words && line.len() == raw_line.len();
        if has_words {
            let start = output.len();
            if start > 0 {
                output.push(if in_paragraph && is_prose { ' ' } else { '\n' });
            }
            let content_start = output.len();
            push_words(&html_escape::decode_html_entities(line), output);
            if output.len() == content_start {
                output.truncate(start);
            }
        }
        in_paragraph = is_prose;
    }
}

/// Appends `line` with single spaces, without the empty parentheses and commas of removed
/// templates.
fn push_words(line: &str, output: &mut String) {
    let start = output.len();
    let is_separator = |c: char| matches!(c, ',' | ';');
    for mut word in line.split_whitespace() {
        if output[start..].ends_with('(') {
            word = word.trim_start_matches(is_separator);
            if let Some(remainder) = word.strip_prefix(')') {
                output.pop();
                output.truncate(start + output[start..].trim_end().len());
                word = remainder;
            }
        } else {
            if let Some(remainder) = word
                .strip_prefix('(')
                .map(|remainder| remainder.trim_start_matches(is_separator))
            {
                if let Some(remainder) = remainder.strip_prefix(')') {
                    output.push_str(remainder);
                    continue;
                }
                if remainder.is_empty() {
                    word = "(";
                }
            }
            if output.len() > start && !matches!(word, "," | "." | ";") {
                output.push(' ');
            }
        }
        output.push_str(word);
    }
}
