//! A map from words to values. A short key costs one multiplication and, usually, one load.
//!
//! A branch depends on each lookup, so latency dominates. A general-purpose hash map needs a slower
//! hash and two dependent loads.

use hashbrown::HashMap;

use super::word::pack_bytes;

/// The key of an empty slot. It is invalid UTF-8, so no packed word equals it.
const EMPTY_KEY: u64 = u64::MAX;

/// Stores words of up to eight bytes as integers in an open-addressing table; others in a hash map.
#[derive(Debug)]
pub struct WordMap<V> {
    /// The length is a power of two, and the load factor is at most 1/4.
    slots: Vec<(u64, V)>,
    occupied_count: usize,
    long_words: HashMap<Box<[u8]>, V>,
}

impl<V: Default> Default for WordMap<V> {
    fn default() -> Self {
        Self {
            slots: Self::allocate_slots(64),
            occupied_count: 0,
            long_words: HashMap::new(),
        }
    }
}

impl<V: Default> WordMap<V> {
    fn allocate_slots(slot_count: usize) -> Vec<(u64, V)> {
        (0..slot_count).map(|_| (EMPTY_KEY, V::default())).collect()
    }

    /// Returns the index of the slot of `packed_word`, or else of the empty slot to insert into.
    #[inline(always)]
    fn find_slot(&self, packed_word: u64) -> usize {
        let index_bits = self.slots.len().trailing_zeros();
        let mut index =
            (packed_word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - index_bits)) as usize;
        while (self.slots[index].0 != packed_word) & (self.slots[index].0 != EMPTY_KEY) {
            index = (index + 1) & (self.slots.len() - 1);
        }
        index
    }

    #[inline(always)]
    pub fn get(&self, word: &[u8]) -> Option<&V> {
        match word.len() {
            ..=8 => Some(&self.slots[self.find_slot(pack_bytes(word))])
                .filter(|slot| slot.0 != EMPTY_KEY)
                .map(|slot| &slot.1),
            _ => self.long_words.get(word),
        }
    }

    /// Returns the value of the word in `packed_word`, or the default if the word is absent.
    #[inline(always)]
    pub fn get_packed(&self, packed_word: u64) -> &V {
        &self.slots[self.find_slot(packed_word)].1
    }

    /// Returns the value of `word`, after inserting the default if the word is absent.
    pub fn get_or_insert(&mut self, word: &str) -> &mut V {
        if word.len() > 8 {
            return self.long_words.entry(word.as_bytes().into()).or_default();
        }
        if self.occupied_count * 4 >= self.slots.len() {
            let new_slots = Self::allocate_slots(self.slots.len() * 2);
            let old_slots = std::mem::replace(&mut self.slots, new_slots);
            for item in old_slots.into_iter().filter(|item| item.0 != EMPTY_KEY) {
                let index = self.find_slot(item.0);
                self.slots[index] = item;
            }
        }
        let packed_word = pack_bytes(word.as_bytes());
        let index = self.find_slot(packed_word);
        self.occupied_count += usize::from(self.slots[index].0 == EMPTY_KEY);
        self.slots[index].0 = packed_word;
        &mut self.slots[index].1
    }
}
