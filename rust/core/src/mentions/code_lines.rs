//! Detection of undelimited lines of source code.
//!
//! In code, identifiers are separated by operators or keywords; in prose, only by spaces. A line is
//! code if its syntax score exceeds its number of adjacent word pairs.

use std::ops::Range;

use bstr::ByteSlice;

use crate::text::link::find_link;
use crate::text::markup::Tag;
use crate::text::spans::SpanFinder;

/// The maximum length of a line of code, in bytes. A longer line is classified as prose.
const MAX_LINE_LENGTH: usize = 2 << 10;
/// The maximum distance from a continuation line back to a line of code.
const MAX_CONTINUATION_DISTANCE: usize = 8 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum LineKind {
    Code,
    Prose,
    /// Code only as the continuation of other code, such as an argument on a separate line.
    Fragment,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Keyword {
    /// Starts a statement that ends with a colon.
    Block,
    /// Starts any other statement.
    Statement,
    Other,
}

/// Classifies the keywords of common programming languages.
#[rustfmt::skip]
fn get_keyword(word: &[u8]) -> Option<Keyword> {
    Some(match word {
        b"def" | b"class" | b"if" | b"elif" | b"while" | b"except" | b"case" | b"match" => Keyword::Block,
        b"import" | b"return" | b"yield" | b"del" | b"raise" | b"assert" | b"global" | b"nonlocal"
        | b"await" | b"var" | b"const" | b"int" | b"bool" | b"void" | b"struct" | b"enum" | b"fn"
        | b"func" | b"SELECT" | b"INSERT" | b"UPDATE" | b"DELETE" | b"CREATE" => Keyword::Statement,
        b"for" | b"with" | b"from" | b"as" | b"in" | b"is" | b"and" | b"or" | b"not" | b"else"
        | b"lambda" | b"async" | b"let" | b"mut" | b"pub" | b"new" | b"function" | b"public"
        | b"private" | b"protected" | b"static" | b"final" | b"extends" | b"implements" | b"export"
        | b"throw" | b"typeof" | b"instanceof" | b"unsigned" | b"char" | b"float" | b"double"
        | b"FROM" | b"WHERE" | b"INTO" | b"VALUES" | b"TABLE" | b"SET" | b"JOIN" | b"ON" | b"AND"
        | b"OR" | b"AS" | b"ORDER" | b"GROUP" | b"BY" => Keyword::Other,
        _ => return None,
    })
}

#[inline(always)]
fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The features of a line, outside its strings, tags, links and trailing comment.
#[derive(Default)]
struct LineFeatures {
    /// The number of pairs of non-keyword words with only spaces between them.
    adjacent_word_count: usize,
    /// Two for each `=` after an operand, and one for each call or subscript.
    syntax_score: usize,
    /// The last byte that is not a space.
    last_byte: u8,
}

/// Returns the length of the string literal that `text` starts with.
fn find_string_length(text: &[u8]) -> Option<usize> {
    let mut index = 1;
    while *text.get(index)? != text[0] {
        index += 1 + usize::from(text[index] == b'\\');
    }
    Some(index + 1)
}

impl LineFeatures {
    /// Returns `None` if `line` has three adjacent words, which indicates prose.
    fn extract_features(line: &[u8]) -> Option<Self> {
        let mut features = Self::default();
        let (mut index, mut word_start, mut run_length, mut run_end) = (0, 0, 0, 0);
        while let Some(&byte) = line.get(index) {
            let remaining_text = &line[index..];
            if byte == b' ' || byte == b'\t' {
                index += 1;
                continue;
            }
            if is_identifier_byte(byte) {
                word_start = index;
                index += remaining_text
                    .iter()
                    .take_while(|&&byte| is_identifier_byte(byte))
                    .count();
                run_length = match get_keyword(&line[word_start..index]) {
                    Some(_) => 0,
                    None => run_length + 1,
                };
                if run_length == 3 {
                    return None;
                }
                features.adjacent_word_count += usize::from(run_length == 2);
                features.last_byte = b'a';
                continue;
            }
            let previous_byte = line[..index].last().copied().unwrap_or(b' ');
            let follows_word = is_identifier_byte(previous_byte);
            let length = match *remaining_text {
                [b'#', ..] | [b'/', b'/' | b'*', ..] if previous_byte == b' ' => break,
                [b'\'', ..]
                    if follows_word
                        && !matches!(&line[word_start..index], b"f" | b"r" | b"b" | b"rb") =>
                {
                    None
                }
                [b'"' | b'\'' | b'`', ..] => find_string_length(remaining_text),
                [b'<', ..] => Tag::parse(remaining_text).map(|tag| tag.length),
                [b':' | b'.', ..] if follows_word && index >= run_end => {
                    run_end = index
                        + remaining_text
                            .find_byte(b' ')
                            .unwrap_or(remaining_text.len());
                    let link = find_link(&line[word_start..run_end]);
                    link.filter(|link| link.start == 0)
                        .map(|link| word_start + link.end - index)
                }
                // A plural, as in "actor(s)", and an end tag of BBCode.
                [b'(', b's', b')', ..] | [b'[', b'/', ..] => Some(2),
                [b'(' | b'[', ..] => {
                    features.syntax_score += usize::from(follows_word);
                    None
                }
                [b'=', ..] => {
                    // A gloss, such as `"nun" = now`, is not an assignment.
                    features.syntax_score +=
                        2 * usize::from(!matches!(features.last_byte, b'"' | 0));
                    None
                }
                _ => None,
            };
            (index, run_length, features.last_byte) = (index + length.unwrap_or(1), 0, byte);
        }
        Some(features)
    }
}

/// Whether `line` starts with a capitalized word and a second word, and does not end in `;` or `{`.
#[inline(always)]
fn has_sentence_shape(line: &[u8]) -> bool {
    let word_length = line
        .iter()
        .take_while(|&&byte| is_identifier_byte(byte))
        .count();
    matches!(
        line,
        [b'A'..=b'Z' | 0x80.., b'a'..=b'z' | b' ' | 0x80.., ..]
    ) && matches!(line[word_length..], [b' ', next_byte, ..] if is_identifier_byte(next_byte))
        && !matches!(line.last(), Some(b';' | b'{'))
}

fn classify_line(line: &[u8]) -> LineKind {
    let line = line.trim_ascii_end();
    if has_sentence_shape(line) {
        return LineKind::Prose;
    }
    let content = line.trim_ascii_start();
    let is_indented = content.len() < line.len();
    let prefixes = [">>> ", "#include", "#define", "#!/", "{\"", "{'", "[{"];
    if prefixes
        .iter()
        .any(|prefix| content.starts_with_str(prefix))
        || matches!(content, [b'$', b' ', b'a'..=b'z', ..])
    {
        return LineKind::Code;
    }
    // A heading in wikitext.
    let is_heading = content.starts_with(b"=") && content.ends_with(b"=");
    let Some(features) = LineFeatures::extract_features(content)
        .filter(|features| features.last_byte != 0 && !is_heading)
    else {
        return LineKind::Prose;
    };
    let (word_count, last_byte) = (features.adjacent_word_count, features.last_byte);
    let ends_sentence = matches!(last_byte, b'.' | b'!' | b'?')
        && !matches!(content, [.., b' ', b'.', b'.', b'.'] | [.., b'0'..=b'9', b'.'] if word_count == 0);
    let (first_word, remaining_text) = content.split_once_str(" ").unwrap_or((content, b""));
    let is_statement = match get_keyword(first_word)
        .filter(|_| word_count == 0 && !remaining_text.is_empty())
    {
        Some(Keyword::Statement) => content.iter().any(u8::is_ascii_lowercase),
        Some(Keyword::Block) => last_byte == b':',
        Some(_) if first_word == b"for" => last_byte == b':' && remaining_text.contains_str(" in "),
        Some(_) if first_word == b"lambda" => remaining_text.contains(&b':'),
        Some(_) if first_word == b"with" => {
            last_byte == b':' && remaining_text.contains_str(" as ")
        }
        Some(_) => {
            first_word == b"from" && remaining_text.contains_str(" import ")
                || last_byte == b';' && first_word == b"let"
        }
        None => false,
    };
    let mut score =
        features.syntax_score + usize::from(is_statement) + 2 * usize::from(last_byte == b'{');
    score += usize::from(last_byte == b';' && (score > 0 || is_indented));
    if ends_sentence {
        LineKind::Prose
    } else if score > word_count {
        LineKind::Code
    } else if word_count <= usize::from(matches!(last_byte, b';' | b',')) {
        LineKind::Fragment
    } else {
        LineKind::Prose
    }
}

/// Classifies the lines of one text that contain a series of increasing offsets.
pub struct CodeLines {
    line_finder: SpanFinder,
    /// The most recently classified line, and whether it is code.
    cached_line: (Range<usize>, bool),
    /// The lines before this offset were already searched for `last_code_start`.
    searched_end: usize,
    last_code_start: Option<usize>,
}

impl CodeLines {
    pub fn new() -> Self {
        Self {
            line_finder: SpanFinder::new(*b"\n\r\n", MAX_LINE_LENGTH),
            cached_line: (0..0, false),
            searched_end: 0,
            last_code_start: None,
        }
    }

    /// Whether `offset` is in a line of code.
    #[inline(always)]
    pub fn contains_offset(&mut self, text: &[u8], offset: usize) -> bool {
        if !self.cached_line.0.contains(&offset) {
            let Some(line) = self.line_finder.find_span(text, offset, |_| true) else {
                return false;
            };
            self.cached_line = (line.clone(), self.is_code(text, line));
        }
        self.cached_line.1
    }

    #[inline(never)]
    fn is_code(&mut self, text: &[u8], line: Range<usize>) -> bool {
        match classify_line(&text[line.clone()]) {
            LineKind::Fragment => self.continues_code(text, line.start),
            kind => kind == LineKind::Code,
        }
    }

    /// Whether the line at `start` is indented or follows an incomplete line, with code before it.
    fn continues_code(&mut self, text: &[u8], start: usize) -> bool {
        let lower_bound = start.saturating_sub(MAX_CONTINUATION_DISTANCE);
        let previous_byte = text[lower_bound..start].trim_ascii_end().last();
        if !text[start].is_ascii_whitespace()
            && !previous_byte.is_some_and(|byte| b"([{,\\".contains(byte))
        {
            return false;
        }
        let search_start = lower_bound.max(self.searched_end);
        let mut line_start = search_start;
        for line in
            text[search_start..start].split_inclusive(|&byte| byte == b'\n' || byte == b'\r')
        {
            let is_complete = line_start == 0 || matches!(text[line_start - 1], b'\n' | b'\r');
            if is_complete && line.len() <= MAX_LINE_LENGTH && classify_line(line) == LineKind::Code
            {
                self.last_code_start = Some(line_start);
            }
            line_start += line.len();
        }
        self.searched_end = start;
        (self.last_code_start).is_some_and(|code_start| code_start >= lower_bound)
    }
}
