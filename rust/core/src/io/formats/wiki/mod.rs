//! Finds the articles of a MediaWiki XML dump. `markup` and `prose` convert each to plain text.

pub mod extracted;
mod markup;
mod prose;
mod site;
mod templates;

use std::ops::Range;

use memchr::memmem;
use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;

pub use self::site::Site;
use self::templates::fold_name;
use crate::error::Message;
use crate::io::input::{Input, MAX_NESTING};

const PAGE_START: &[u8] = b"<page>";
const PAGE_END: &[u8] = b"</page>";

impl Site {
    /// Reads the namespaces at the start of a dump.
    pub fn from_prefix(prefix: &[u8], input: &Input) -> crate::Result<Self> {
        if memmem::find(prefix, b"<mediawiki").is_none() {
            let template = "is not a MediaWiki dump; set {0} to text to read it as plain text";
            return Err(input.create_error(Message::new(template, &["input_format"])));
        }
        let prefix = String::from_utf8_lossy(
            &prefix[..memmem::find(prefix, PAGE_START).unwrap_or(prefix.len())],
        );
        let (mut site, mut reader, mut is_hidden_namespace) =
            (Self::default(), Reader::from_str(&prefix), false);
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    let key = tag.try_get_attribute("key").ok().flatten();
                    is_hidden_namespace =
                        key.is_some_and(|key| key.value == "6" || key.value == "14");
                }
                Ok(Event::Text(name)) if is_hidden_namespace => {
                    site.hidden_prefixes.push(fold_name(&name))
                }
                Ok(Event::Eof) | Err(_) => return Ok(site),
                Ok(_) => is_hidden_namespace = false,
            }
        }
    }
}

/// Returns the index after the last complete page in `data`.
pub fn find_last_page_end(data: &[u8]) -> Option<usize> {
    memmem::rfind(data, PAGE_END).map(|index| index + PAGE_END.len())
}

/// Whether `suffix` is the end of a complete dump.
pub fn is_complete_dump(suffix: &[u8]) -> bool {
    suffix.trim_ascii_end().ends_with(b"</mediawiki>")
}

/// Returns the range of each page in `data`, including malformed pages without a start or end tag.
pub fn find_pages(data: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let text_ends = memmem::find_iter(data, PAGE_END).map(|index| Some(index + PAGE_END.len()));
    text_ends.chain([None]).scan(0, |page_start, end| {
        let span = *page_start..end.unwrap_or(data.len());
        let start = memmem::find(&data[span.clone()], PAGE_START).map(|index| span.start + index);
        *page_start = span.end;
        Some(start.or(end.map(|end| end - PAGE_END.len()))?..span.end)
    })
}

/// Converts pages to plain text in reusable buffers.
#[derive(Debug, Default)]
pub struct Cleaner {
    source: String,
    stripped: String,
    text: String,
}

impl Cleaner {
    /// Returns the text of `page`, one paragraph per line; empty unless it is an article.
    pub fn extract_article(&mut self, page: &[u8], site: &Site) -> Result<&str, String> {
        let page =
            simdutf8::basic::from_utf8(page).map_err(|_| "malformed page: it is not UTF-8")?;
        let mut source = std::mem::take(&mut self.source);
        read_source(page, &mut source).map_err(|reason| format!("malformed page: {reason}"))?;
        self.clean_markup(&source, site);
        self.source = source;
        Ok(&self.text)
    }

    /// Returns the plain text of the wiki markup `source`.
    pub fn clean_markup(&mut self, source: &str, site: &Site) -> &str {
        markup::strip_markup(source, site, &mut self.stripped);
        prose::format_paragraphs(&self.stripped, &mut self.text);
        &self.text
    }
}

/// Writes the markup of the page's last revision to `source`; empty unless it is an article.
fn read_source(page: &str, source: &mut String) -> Result<(), Box<dyn std::error::Error>> {
    let mut reader = Reader::from_str(page);
    let (mut depth, mut in_text, mut in_namespace) = (0, false, false);
    source.clear();
    loop {
        match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == "redirect" => break,
            Event::Start(_) if depth == MAX_NESTING => {
                return Err(
                    format!("it nests deeper than the limit of {MAX_NESTING} levels").into(),
                );
            }
            Event::Start(tag) => {
                depth += 1;
                (in_text, in_namespace) =
                    (tag.name().as_ref() == "text", tag.name().as_ref() == "ns");
                if in_text {
                    source.clear();
                }
            }
            Event::End(_) if depth == 1 => {
                let start = source.trim_start().get(..9);
                if start.is_some_and(|start| start.eq_ignore_ascii_case("#redirect")) {
                    break;
                }
                return Ok(());
            }
            Event::End(_) => (depth, in_text, in_namespace) = (depth - 1, false, false),
            Event::Text(number) if in_namespace && number.trim() != "0" => break,
            Event::Text(text) if in_text => source.push_str(&text),
            Event::CData(text) if in_text => source.push_str(&text),
            Event::GeneralRef(name) if in_text => match name.resolve_char_ref()? {
                Some(c) => source.push(c),
                None => source.push_str(resolve_xml_entity(&name).ok_or("an unknown XML entity")?),
            },
            Event::Eof => return Err("it has no </page>".into()),
            _ => {}
        }
    }
    source.clear();
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn clean_source(source: &str) -> String {
        Cleaner::default()
            .clean_markup(
                source,
                &Site::default()
                    .with_templates(&[("t".into(), vec!["{#2} {1}{1}".into(), "{1}".into()])]),
            )
            .to_owned()
    }

    #[test]
    fn cleaner_removes_markup_and_preserves_prose() {
        for (source, expected) in [
            (
                "'''Ada''' ({{IPA|a{{b}}|{{{1}}}}}) was a [[poet]]'s [[Child (kin)|daughter]].",
                "Ada was a poet's daughter.",
            ),
            (
                "A.<ref name=a>{{cite|x}}</ref> B.<ref name=\"b/c\" /> C.<REF>x</REF >",
                "A. B. C.",
            ),
            (
                "[[File:A.jpg|thumb|A [[king]] [http://a.b c]]]Text[[Category:X]][[de:X]]",
                "Text",
            ),
            (
                "[[Resim:A.PNG|sol|Kral]][[:Category:Kings|kings]] [[Star Wars: A Hope]]",
                "kings Star Wars: A Hope",
            ),
            (
                "a\n{| class=x\n|-\n| {{b\n|}} ||\n{|\n| c\n|}\n|}\nd",
                "a\nd",
            ),
            (
                "== Life ==\n* one\n# two\n: three\n----\n__NOTOC__",
                "Life\none\ntwo\nthree",
            ),
            (
                "One line\nand its rest.\n\nNext.",
                "One line and its rest.\nNext.",
            ),
            (
                "See [https://a.org/b the site][//a.org] [sic].",
                "See the site [sic].",
            ),
            (
                "a<!-- {{ -->b <math>{{x}</math>H<sub>2</sub>O<br/>c",
                "ab H2O c",
            ),
            (
                "1 < 2 &amp; 5&nbsp;km <nowiki>[[x]]</nowiki>",
                "1 < 2 & 5 km [[x]]",
            ),
            (
                "Open [[link and {{a}} text\n\nKept.",
                "Open link and text\nKept.",
            ),
            ("''Hamlet'''s end", "Hamlet's end"),
            ("''Nutuk'''ta ve '''Ada'''da", "Nutuk'ta ve Adada"),
            ("''a'''b'''c'' ''d\n\nH'''a", "abc d\nHa"),
        ] {
            assert_eq!(clean_source(source), expected);
        }
    }

    #[test]
    fn page_with_missing_tag_is_malformed() {
        let data = b"<page></page>\xff<pag></page><page>";
        let is_valid = |page: Range<usize>| {
            Cleaner::default()
                .extract_article(&data[page], &Site::default())
                .is_ok()
        };
        assert_eq!(
            find_pages(data).map(is_valid).collect::<Vec<_>>(),
            [true, false, false]
        );
    }

    proptest! {
        #[test]
        fn cleaned_lines_are_trimmed_and_nonempty(source in r"(\{\{t\||1|\[\[|\]\]|\{\{|\}\}|\{\||\|\}|<ref>|</ref>|<!--|-->|\[http://|[\]\[{}|<>'=*_&;:() \nİa])*") {
            let text = clean_source(&source);
            prop_assert!(text.is_empty() || text.split('\n').all(|line| !line.is_empty() && line == line.trim()));
        }
    }
}
