//! A hash table from short byte strings to integers, optimized for one lookup per corpus token.
//!
//! Keys are stored inline, so a lookup reads one cache line. Lookups are batched, so that their
//! cache lines are fetched in parallel.

use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashMap;

use crate::Result;
use crate::runtime::huge_pages::{HugePageArray, prefetch_address};
use crate::text::scan::{BATCH_SIZE, ChunkScanner};

/// The maximum length of a key that is stored in a slot.
const MAX_INLINE_BYTES: usize = 23;
const INITIAL_CAPACITY: usize = 1 << 12;
/// The estimated memory of an overflow entry, excluding its key.
const OVERFLOW_ENTRY_BYTES: usize = 96;

/// The bytes of a key, padded with zeros, then its length. All zeros denotes an empty slot.
type Key = [u64; 3];

/// For each length, the bit mask that selects the bytes of a key.
const MASKS: [[u8; MAX_INLINE_BYTES + 1]; MAX_INLINE_BYTES + 1] = {
    let (mut masks, mut index) = ([[0; MAX_INLINE_BYTES + 1]; MAX_INLINE_BYTES + 1], 0);
    while index < (MAX_INLINE_BYTES + 1) * (MAX_INLINE_BYTES + 1) {
        let (length, byte_index) = (
            index / (MAX_INLINE_BYTES + 1),
            index % (MAX_INLINE_BYTES + 1),
        );
        masks[length][byte_index] = if byte_index < length { 0xff } else { 0 };
        index += 1;
    }
    masks
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    key: Key,
    value: u64,
}

fn get_key_bytes(key: &Key) -> &[u8] {
    let bytes = bytemuck::bytes_of(key);
    &bytes[..usize::from(bytes[MAX_INLINE_BYTES])]
}

/// Returns the key for the first `length` bytes of `text`.
#[inline(always)]
fn create_key(text: &[u8], length: usize) -> Key {
    let bytes: [u8; MAX_INLINE_BYTES + 1] = text.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; MAX_INLINE_BYTES + 1];
        padded[..text.len()].copy_from_slice(text);
        padded
    });
    let (key, mask): (Key, Key) = (bytemuck::cast(bytes), bytemuck::cast(MASKS[length]));
    [
        key[0] & mask[0],
        key[1] & mask[1],
        key[2] & mask[2] | ((length as u64) << 56).to_le(),
    ]
}

#[inline(always)]
fn hash_key(key: &Key, seeds: &Key) -> usize {
    let multiply_fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    multiply_fold(
        multiply_fold(key[0] ^ seeds[0], key[1] ^ seeds[1]),
        key[2] ^ seeds[2],
    ) as usize
}

/// A batch of chunks, with their keys and the indices of the slots being prefetched.
type BatchBuffers = (ChunkScanner, [(Key, usize); BATCH_SIZE]);

/// The entries whose keys exceed [`MAX_INLINE_BYTES`].
#[derive(Default)]
struct OverflowTable {
    values: HashMap<Vec<u8>, u64>,
    byte_count: usize,
}

impl OverflowTable {
    #[inline(never)]
    fn get_or_insert(&mut self, key: &[u8]) -> &mut u64 {
        self.values.entry_ref(key).or_insert_with(|| {
            self.byte_count += key.len() + OVERFLOW_ENTRY_BYTES;
            0
        })
    }
}

/// An open-addressing hash table. The initial value of a key is 0.
pub struct CountTable {
    slots: HugePageArray<Slot>,
    entry_count: usize,
    seeds: Key,
    overflow: OverflowTable,
    budget_bytes: usize,
    buffers: Option<Box<BatchBuffers>>,
}

impl CountTable {
    /// Creates a table whose [`Self::is_full`] becomes true before it exceeds `budget_bytes`.
    pub fn new(budget_bytes: usize) -> Result<Self> {
        let overflow = OverflowTable::default();
        Ok(Self {
            slots: HugePageArray::allocate_zeroed(INITIAL_CAPACITY)?,
            entry_count: 0,
            seeds: [0, 1, 2].map(|index| overflow.values.hasher().hash_one(index)),
            overflow,
            budget_bytes,
            buffers: None,
        })
    }

    /// Returns whether the caller should drain the table. Insertions still succeed when it is full.
    pub fn is_full(&self) -> bool {
        // A resize needs the old slots and twice as many new slots.
        let (slot_bytes, overflow_bytes) = (size_of_val(&*self.slots), self.overflow.byte_count);
        overflow_bytes + slot_bytes > self.budget_bytes.max(slot_bytes + (1 << 16))
            || self.entry_count * 8 > self.slots.len() * 5
                && overflow_bytes + slot_bytes * 3 > self.budget_bytes
    }

    /// Calls `visit` with each whitespace-delimited chunk of `text`, in order, and its value.
    #[inline]
    pub fn for_each_chunk(
        &mut self,
        text: &[u8],
        mut visit: impl FnMut(&[u8], &mut u64),
    ) -> Result<()> {
        let create_buffers = || Box::new((ChunkScanner::default(), [([0; 3], 0); BATCH_SIZE]));
        let mut buffers = self.buffers.take().unwrap_or_else(create_buffers);
        let (chunk_scanner, keys) = &mut *buffers;
        chunk_scanner.reset_position();
        while let Some(batch) = chunk_scanner.read_batch(text) {
            self.reserve_capacity()?;
            let (slots, seeds) = (&mut *self.slots, self.seeds);
            for (&[start, end], pending_lookup) in batch.iter().zip(keys.iter_mut()) {
                let key = create_key(&text[start..], (end - start).min(MAX_INLINE_BYTES));
                let index = hash_key(&key, &seeds) & (slots.len() - 1);
                prefetch_address(slots.as_ptr().wrapping_add(index));
                *pending_lookup = (key, index);
            }
            for (&[start, end], (key, index)) in batch.iter().zip(keys.iter()) {
                let chunk = &text[start..end];
                match chunk.len() {
                    ..=MAX_INLINE_BYTES => visit(
                        chunk,
                        find_or_insert(slots, key, *index, &mut self.entry_count),
                    ),
                    _ => visit(chunk, self.overflow.get_or_insert(chunk)),
                }
            }
        }
        self.buffers = Some(buffers);
        Ok(())
    }

    /// Prefetches the slot of `key` for a later call to [`Self::get_or_insert`].
    #[inline]
    pub fn prefetch_key(&self, key: &[u8]) {
        let hash = hash_key(
            &create_key(key, key.len().min(MAX_INLINE_BYTES)),
            &self.seeds,
        );
        let index = hash & (self.slots.len() - 1);
        prefetch_address(self.slots.as_ptr().wrapping_add(index));
    }

    /// Returns the value of `key`, which must not be empty.
    #[inline]
    pub fn get_or_insert(&mut self, key: &[u8]) -> Result<&mut u64> {
        if key.len() > MAX_INLINE_BYTES {
            return Ok(self.overflow.get_or_insert(key));
        }
        self.reserve_capacity()?;
        let key = create_key(key, key.len());
        let hash = hash_key(&key, &self.seeds);
        Ok(find_or_insert(
            &mut self.slots,
            &key,
            hash,
            &mut self.entry_count,
        ))
    }

    #[inline]
    fn reserve_capacity(&mut self) -> Result<()> {
        let can_grow =
            self.overflow.byte_count + size_of_val(&*self.slots) * 3 <= self.budget_bytes;
        // If growth would exceed `budget_bytes`, raise the maximum load factor from 1/2 to 7/8.
        if (self.entry_count + BATCH_SIZE) * 8 > self.slots.len() * if can_grow { 4 } else { 7 } {
            let new_slots = HugePageArray::allocate_zeroed(self.slots.len() * 2)?;
            let old_slots = std::mem::replace(&mut self.slots, new_slots);
            for slot in old_slots.iter().filter(|slot| slot.key[2] != 0) {
                let hash = hash_key(&slot.key, &self.seeds);
                *find_or_insert(&mut self.slots, &slot.key, hash, &mut 0) = slot.value;
            }
        }
        Ok(())
    }

    /// Removes all entries and passes them to `visit`, in unspecified order.
    pub fn drain(&mut self, mut visit: impl FnMut(&[u8], u64) -> Result<()>) -> Result<()> {
        for slot in self.slots.iter_mut().filter(|slot| slot.key[2] != 0) {
            visit(get_key_bytes(&slot.key), slot.value)?;
            *slot = Slot::zeroed();
        }
        self.entry_count = 0;
        std::mem::take(&mut self.overflow)
            .values
            .into_iter()
            .try_for_each(|(key, value)| visit(&key, value))
    }

    /// Removes all entries and passes them to `visit`, in the byte order of the keys.
    pub fn drain_sorted(&mut self, mut visit: impl FnMut(&[u8], u64) -> Result<()>) -> Result<()> {
        let slots = &mut *self.slots;
        let mut packed_count = 0;
        for index in 0..slots.len() {
            let slot = std::mem::replace(&mut slots[index], Slot::zeroed());
            slots[packed_count] = slot;
            packed_count += usize::from(slot.key[2] != 0);
        }
        let get_sort_key = |slot: &Slot| {
            let get_word = |index: usize| u64::from_be(slot.key[index]);
            (
                u128::from(get_word(0)) << 64 | u128::from(get_word(1)),
                get_word(2),
            )
        };
        slots[..packed_count].sort_unstable_by_key(get_sort_key);
        let mut overflow: Vec<_> = std::mem::take(&mut self.overflow)
            .values
            .into_iter()
            .collect();
        overflow.sort_unstable_by(|a, b| b.0.cmp(&a.0));
        for slot in &mut slots[..packed_count] {
            while let Some((key, value)) =
                overflow.pop_if(|(key, _)| **key < *get_key_bytes(&slot.key))
            {
                visit(&key, value)?;
            }
            visit(get_key_bytes(&slot.key), slot.value)?;
            *slot = Slot::zeroed();
        }
        self.entry_count = 0;
        overflow
            .into_iter()
            .rev()
            .try_for_each(|(key, value)| visit(&key, value))
    }
}

/// Returns the value of `key` by linear probing, and inserts the key if it is absent.
#[inline(always)]
fn find_or_insert<'a>(
    slots: &'a mut [Slot],
    key: &Key,
    hash: usize,
    entry_count: &mut usize,
) -> &'a mut u64 {
    let mask = slots.len() - 1;
    let mut index = hash & mask;
    loop {
        let slot_key = &slots[index].key;
        if (slot_key[0] ^ key[0]) | (slot_key[1] ^ key[1]) | (slot_key[2] ^ key[2]) == 0 {
            break;
        }
        if slot_key[2] == 0 {
            slots[index].key = *key;
            *entry_count += 1;
            break;
        }
        index = (index + 1) & mask;
    }
    &mut slots[index].value
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::CountTable;

    proptest! {
        #[test]
        fn counts_match_btree_map(words in prop::collection::vec("[ab\0ş]{1,3}|a{20,26}[\0b]?|[a-z]{4}", 0..4000)) {
            let mut table = CountTable::new(0).unwrap();
            table.for_each_chunk(words.join(" ").as_bytes(), |_, count| *count += 1).unwrap();
            let (mut expected, mut actual) = (BTreeMap::new(), Vec::new());
            words.iter().for_each(|word| *expected.entry(word.as_bytes().to_vec()).or_insert(0) += 1);
            table.drain_sorted(|word, count| {
                actual.push((word.to_vec(), count));
                Ok(())
            }).unwrap();
            prop_assert_eq!(actual, expected.into_iter().collect::<Vec<_>>());
        }
    }
}
