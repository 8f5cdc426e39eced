//! A language's abbreviations, from `abbreviations.txt`.

use hashbrown::HashMap;

use crate::text::language::read_text;
use crate::{Error, Language, Result};

/// Whether a period after an abbreviation can end a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AbbreviationKind {
    /// It never ends a sentence: `Dr.`
    Leading,
    /// It ends one only before a word that often starts sentences: `St.`
    Either,
    /// It ends one before any upper-case letter: `etc.`
    Trailing,
    /// The word is an abbreviation only before a number: `No.`
    Numbered,
}

/// Reads the abbreviations, without their final period. The file is optional.
pub fn load_abbreviations(language: &Language) -> Result<HashMap<String, AbbreviationKind>> {
    let path = language.directory.join("abbreviations.txt");
    let text = if path.exists() {
        read_text(&path)?
    } else {
        String::new()
    };
    let (mut abbreviations, mut kind) = (HashMap::new(), AbbreviationKind::Either);
    for entry in text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
    {
        match entry {
            "[leading]" => kind = AbbreviationKind::Leading,
            "[either]" => kind = AbbreviationKind::Either,
            "[trailing]" => kind = AbbreviationKind::Trailing,
            "[numbered]" => kind = AbbreviationKind::Numbered,
            _ if entry.starts_with('[') => {
                let sections = "[leading], [either], [trailing] or [numbered]";
                return Err(Error::Input(format!(
                    "{}: {entry} is not {sections}",
                    path.display()
                )));
            }
            _ => {
                let mut normalized_abbreviation = String::new();
                language.casing.push_normalized(
                    entry.trim_end_matches('.'),
                    true,
                    &mut normalized_abbreviation,
                );
                abbreviations.insert(normalized_abbreviation, kind);
            }
        }
    }
    Ok(abbreviations)
}
