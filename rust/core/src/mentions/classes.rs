//! Word classes, represented as one bit each, so that a rule tests a word with one `&`.

use std::collections::BTreeMap;
use std::ops::{BitOr, BitOrAssign};

use hashbrown::HashMap;

use super::word::{self, Case};
use super::word_map::WordMap;
use crate::text::folding::Folding;

const FLAG_WORDS: usize = 5;

/// A set of classes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Flags([u64; FLAG_WORDS]);

impl Flags {
    pub const NONE: Self = Self([0; FLAG_WORDS]);
    const BITS: usize = 64 * FLAG_WORDS;

    const fn from_bit(index: usize) -> Self {
        let mut flags = Self::NONE;
        flags.0[index / 64] = 1 << (index % 64);
        flags
    }

    const fn from_low_bits(bits: u64) -> Self {
        let mut flags = Self::NONE;
        flags.0[0] = bits;
        flags
    }

    /// Whether the two sets share a class.
    #[inline(always)]
    pub fn intersects(self, other: Self) -> bool {
        (0..FLAG_WORDS).fold(0, |common_bits, index| {
            common_bits | self.0[index] & other.0[index]
        }) != 0
    }

    /// Whether this set has every class of `other`.
    #[inline(always)]
    pub fn contains_all(self, other: Self) -> bool {
        !Self(self.0.map(|bits| !bits)).intersects(other)
    }
}

impl BitOr for Flags {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitOrAssign for Flags {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

const BUILT_IN_NAMES: [&str; 14] = [
    "<lower>",
    "<capital>",
    "<upper>",
    "<number>",
    "<word>",
    "<mark>",
    "<edge>",
    "<touching>",
    "<attached>",
    "<inflected>",
    "<plural>",
    "<hyphenated>",
    "<split>",
    "<folded>",
];
/// The word starts with a capital letter: `<capital>` or `<upper>`.
pub const CAPITALIZED: Flags = Flags::from_low_bits(0b110);
pub const TITLE_CASE: Flags = Flags::from_bit(1);
pub const NUMBER: Flags = Flags::from_bit(3);
pub const WORD: Flags = Flags::from_bit(4);
pub const PUNCTUATION: Flags = Flags::from_bit(5);
/// The pseudo-token beyond the start or the end of the paragraph.
pub const BOUNDARY: Flags = Flags::from_bit(6);
/// No whitespace separates the token from the adjacent token in the direction of the match.
pub const ADJACENT: Flags = Flags::from_bit(7);
/// The match immediately follows a punctuation character.
pub const ATTACHED: Flags = Flags::from_bit(8);
pub const INFLECTED: Flags = Flags::from_bit(9);
pub const PLURAL: Flags = Flags::from_bit(10);
/// A hyphen joins the word to the next.
pub const HYPHENATED: Flags = Flags::from_bit(11);
/// A hyphen at the end of a line, or a match adjacent to one.
pub const SPLIT: Flags = Flags::from_bit(12);
/// The match is spelled with substitutes for special letters.
pub const FOLDED: Flags = Flags::from_bit(13);

/// Returns the classes of every word in `case`.
#[inline(always)]
pub fn get_case_flags(case: Case) -> Flags {
    let bit = match case {
        Case::Lower => 0,
        Case::Title | Case::Mixed => 1,
        Case::Upper => 2,
    };
    WORD | Flags::from_low_bits(1 << bit)
}

/// Maps a word to its classes, by exact match, by prefix and by suffix.
pub struct Classes {
    flags_by_name: HashMap<String, Flags>,
    class_count: usize,
    folding: Folding,
    words: WordMap<Flags>,
    /// Indexed by first byte.
    prefixes: Vec<Vec<Affix>>,
    /// Indexed by last byte.
    suffixes: Vec<Vec<Affix>>,
}

/// A prefix or suffix of the words of a class.
#[derive(Clone)]
struct Affix {
    text: Box<[u8]>,
    /// Up to eight bytes of `text`, outermost first, and the mask of the valid bytes.
    packed: (u64, u64),
    flag: Flags,
}

impl Affix {
    fn new(text: &[u8], outermost_first: impl Iterator<Item = u8>, flag: Flags) -> Self {
        let packed: Vec<_> = outermost_first.take(8).collect();
        Self {
            text: text.into(),
            packed: (
                word::pack_bytes(&packed),
                word::pack_bytes(&[0xff; 8][..packed.len()]),
            ),
            flag,
        }
    }

    #[inline(always)]
    fn may_match(&self, packed: u64) -> bool {
        packed & self.packed.1 == self.packed.0
    }
}

impl Classes {
    /// Creates a table with only the built-in classes.
    pub fn new(folding: Folding) -> Self {
        let bits = BUILT_IN_NAMES.iter().enumerate();
        Self {
            flags_by_name: bits
                .map(|(bit, &name)| (name.into(), Flags::from_bit(bit)))
                .collect(),
            class_count: BUILT_IN_NAMES.len(),
            folding,
            words: WordMap::default(),
            prefixes: vec![Vec::new(); 256],
            suffixes: vec![Vec::new(); 256],
        }
    }

    /// Returns the flag of the class `name`, and allocates it if the class is new.
    pub fn define_class(&mut self, name: &str) -> Result<Flags, String> {
        if let Some(&flags) = self.flags_by_name.get(name) {
            return Ok(flags);
        }
        if self.class_count == Flags::BITS {
            return Err(format!(
                "the rules define more than {} sets, tags and word alternatives; merge some",
                Flags::BITS
            ));
        }
        let flag = Flags::from_bit(self.class_count);
        self.class_count += 1;
        self.flags_by_name.insert(name.into(), flag);
        Ok(flag)
    }

    /// Defines the sets `@name`. Members are delimited by whitespace, and may be other sets.
    pub fn define_sets(&mut self, word_sets: &BTreeMap<String, String>) -> Result<(), String> {
        let mut pending_sets: Vec<_> = word_sets.iter().collect();
        while !pending_sets.is_empty() {
            let is_defined =
                |member: &str| !is_class_name(member) || self.flags_by_name.contains_key(member);
            let ready_index =
                (pending_sets.iter()).position(|set| set.1.split_whitespace().all(is_defined));
            // If no set has all its members defined, `define_union` reports an undefined member.
            let (name, members) = pending_sets.swap_remove(ready_index.unwrap_or(0));
            let flags = self.define_union(members.split_whitespace())?;
            self.flags_by_name.insert(format!("@{name}"), flags);
        }
        Ok(())
    }

    /// Returns the classes whose union is `members`: words, `prefix*`, `*suffix` and class names.
    pub fn define_union<'a>(
        &mut self,
        members: impl Iterator<Item = &'a str>,
    ) -> Result<Flags, String> {
        let (names, words): (Vec<_>, Vec<_>) = members.partition(|member| is_class_name(member));
        let mut flags = Flags::NONE;
        for name in names {
            flags |= self.get(name)?;
        }
        if words.is_empty() {
            return Ok(flags);
        }
        let flag = self.define_class(&format!("={}", words.join(" ")))?;
        let variants = words
            .iter()
            .flat_map(|word| self.folding.list_variants(word));
        for word in &variants.collect::<Vec<_>>() {
            let bytes = word.as_bytes();
            match bytes {
                [b'*', suffix @ ..] if !suffix.is_empty() => {
                    let affix = Affix::new(suffix, suffix.iter().rev().copied(), flag);
                    self.suffixes[affix.packed.0 as u8 as usize].push(affix);
                }
                [prefix @ .., b'*'] if !prefix.is_empty() => {
                    let affix = Affix::new(prefix, prefix.iter().copied(), flag);
                    self.prefixes[affix.packed.0 as u8 as usize].push(affix);
                }
                _ => *self.words.get_or_insert(word) |= flag,
            }
        }
        Ok(flags | flag)
    }

    /// Returns the flags of the class `name`.
    pub fn get(&self, name: &str) -> Result<Flags, String> {
        let flags = self.flags_by_name.get(name).copied();
        flags.ok_or_else(|| format!("{name} is not defined; define it or correct its spelling"))
    }

    /// Returns the classes of `word`, which must be in lower case and not empty.
    pub fn get_flags(&self, word: &[u8]) -> Flags {
        let exact_flags = self.words.get(word).copied().unwrap_or_default();
        let suffix = &word[word.len().saturating_sub(8)..];
        let packed_suffix =
            (word::pack_bytes(suffix).swap_bytes()).wrapping_shr(64 - 8 * suffix.len() as u32);
        exact_flags | self.match_affixes(word, word::pack_bytes(word), packed_suffix)
    }

    /// Whether `word` is an exact member of a class.
    pub fn contains_word(&self, word: &[u8]) -> bool {
        self.words.get(word).is_some()
    }

    /// Returns the classes of the word of `length` bytes in `packed`.
    #[inline(always)]
    pub fn get_packed_flags(&self, packed: u64, length: usize) -> Flags {
        let exact_flags = *self.words.get_packed(packed);
        let packed_suffix = packed.swap_bytes() >> (64 - 8 * length);
        exact_flags | self.match_affixes(&packed.to_le_bytes()[..length], packed, packed_suffix)
    }

    #[inline(always)]
    fn match_affixes(&self, word: &[u8], packed_prefix: u64, packed_suffix: u64) -> Flags {
        let mut flags = Flags::NONE;
        for affix in &self.prefixes[packed_prefix as u8 as usize] {
            if affix.may_match(packed_prefix) && word.starts_with(&affix.text) {
                flags |= affix.flag;
            }
        }
        for affix in &self.suffixes[packed_suffix as u8 as usize] {
            if affix.may_match(packed_suffix)
                && word.len() > affix.text.len()
                && word.ends_with(&affix.text)
            {
                flags |= affix.flag;
            }
        }
        flags
    }
}

/// Whether `member` is the name of a class, as opposed to a word or a punctuation character.
pub fn is_class_name(member: &str) -> bool {
    member.len() > 1 && member.starts_with(['@', '#', '<'])
}
