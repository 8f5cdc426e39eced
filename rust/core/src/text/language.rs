//! The settings of a language directory that all text processing uses.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::WithPath;
use crate::text::casing::Casing;
use crate::text::folding::FoldingTable;
use crate::text::phonology::Phonology;
use crate::{Error, Result};

/// The settings of `lang.toml` that Rust reads.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Language {
    /// The directory that the language was read from.
    #[serde(skip)]
    pub directory: PathBuf,
    /// The case mapping.
    pub casing: Casing,
    /// The substitution tables for the special letters.
    pub folding: Vec<FoldingTable>,
    /// The rules of suffix spelling.
    pub phonology: Phonology,
    /// Suffixes that are separate tokens, with their apostrophe: `'s`.
    pub clitics: Vec<String>,
    /// Whether a period after a number denotes an ordinal, as in `3. kat`.
    pub ordinal_dot: bool,
    /// Lower-case words that often start a sentence and are rarely part of a name.
    pub sentence_starters: Vec<String>,
    /// Words that follow a quotation without quotation marks, and so start no sentence.
    pub quotatives: Vec<String>,
}

impl Language {
    /// Reads `lang.toml` in `directory`.
    pub fn from_directory(directory: &Path) -> Result<Self> {
        let path = directory.join("lang.toml");
        let language = Self {
            directory: directory.to_owned(),
            ..read_toml(&path)?
        };
        if !language.folding.iter().all(FoldingTable::is_valid) {
            return Err(Error::Input(format!(
                "{}: in folding, letters and substitutes must have the same length",
                path.display()
            )));
        }
        Ok(language)
    }
}

/// Reads a small text file: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    decode_text(&fs::read(path).with_path(path)?, path)
}

/// Decodes the content of the text file `path`, as [`read_text`] does.
pub fn decode_text(bytes: &[u8], path: &Path) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Error::Input(format!(
            "{} is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")",
            path.display()
        ))),
    }
}

/// Reads a TOML file into `T`.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    toml::from_str(&read_text(path)?)
        .map_err(|error| Error::Input(format!("{}: {}", path.display(), error.message())))
}
