//! Sorted runs of word counts, and their k-way merge.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::spill_buffer::{SpillBuffer, SpillFile};
use super::table::CountTable;
use crate::error::WithPath;
use crate::runtime::parallel::lock_mutex;
use crate::{Error, ProgressHandle, Result};

/// Buffers that each contain words in byte order.
pub struct SortedRuns {
    /// The file for segments that exceed the memory budget.
    pub spill_file: SpillFile,
    buffers: Mutex<Vec<SpillBuffer>>,
}

/// Returns the word length, the count and the total length of the first line.
#[inline]
fn parse_line(lines: &[u8]) -> Option<(usize, u64, usize)> {
    let tab_offset = memchr::memchr(b'\t', lines)?;
    let mut count = 0u64;
    for (offset, &byte) in lines.iter().enumerate().skip(tab_offset + 1) {
        match byte {
            b'0'..=b'9' => count = count.checked_mul(10)?.checked_add(u64::from(byte - b'0'))?,
            _ => return (byte == b'\n').then_some((tab_offset, count, offset + 1)),
        }
    }
    None
}

impl SortedRuns {
    /// Creates an empty set of runs that spill to `spill_directory`.
    pub fn new(spill_directory: PathBuf) -> Self {
        Self {
            spill_file: SpillFile::new(spill_directory),
            buffers: Mutex::default(),
        }
    }

    /// Drains `table` into a new run, which is written to disk if `should_spill`.
    pub fn add_table(
        &self,
        table: &mut CountTable,
        should_spill: bool,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let mut buffer = SpillBuffer::default();
        table.drain_sorted(|word, count| {
            if buffer.push_entry(word, count) && should_spill {
                progress.check_cancellation()?;
                buffer.spill_segments(&self.spill_file, 1)?;
            }
            Ok(())
        })?;
        lock_mutex(&self.buffers).push(buffer);
        Ok(())
    }

    /// Adds the run in the first `run_bytes` bytes of the shard output `path`.
    pub fn add_file(&self, path: &Path, run_bytes: u64, progress: &ProgressHandle) -> Result<()> {
        let mut file = BufReader::new(File::open(path).with_path(path)?.take(run_bytes));
        let (mut buffer, mut line) = (SpillBuffer::default(), Vec::new());
        while file.read_until(b'\n', &mut line).with_path(path)? > 0 {
            let (word_length, count, _) = parse_line(&line).ok_or_else(|| {
                let path = path.display();
                Error::Input(format!("shard output {path} is corrupt; rerun that shard"))
            })?;
            if buffer.push_entry(&line[..word_length], count) {
                progress.check_cancellation()?;
                buffer.spill_segments(&self.spill_file, 1)?;
            }
            line.clear();
        }
        lock_mutex(&self.buffers).push(buffer);
        Ok(())
    }

    /// Consumes the runs. Calls `visit` with each word, in byte order, and the sum of its counts.
    pub fn merge_counts(
        &self,
        progress: &ProgressHandle,
        mut visit: impl FnMut(&[u8], u64) -> Result<()>,
    ) -> Result<()> {
        let mut heap = BinaryHeap::new();
        for buffer in std::mem::take(&mut *lock_mutex(&self.buffers)) {
            let mut cursor = Box::new(Cursor {
                buffer,
                ..Cursor::default()
            });
            if cursor.read_next_line(&self.spill_file, progress)? {
                heap.push(cursor);
            }
        }
        let (mut word, mut total_count) = (Vec::new(), 0u64);
        while let Some(mut cursor) = heap.peek_mut() {
            if cursor.get_word() != word {
                if total_count > 0 {
                    visit(&word, std::mem::take(&mut total_count))?;
                }
                cursor.get_word().clone_into(&mut word);
            }
            total_count = total_count.saturating_add(cursor.count);
            if !cursor.read_next_line(&self.spill_file, progress)? {
                PeekMut::pop(cursor);
            }
        }
        if total_count > 0 {
            visit(&word, total_count)
        } else {
            Ok(())
        }
    }
}

/// A position in a run. The ordering is reversed, so that the max-heap yields the smallest word.
#[derive(Default)]
struct Cursor {
    /// The first 8 bytes of the word, which decide most comparisons.
    prefix: u64,
    word_range: Range<usize>,
    count: u64,
    next_offset: usize,
    lines: Vec<u8>,
    buffer: SpillBuffer,
}

impl Cursor {
    fn get_word(&self) -> &[u8] {
        &self.lines[self.word_range.clone()]
    }

    fn read_next_line(
        &mut self,
        spill_file: &SpillFile,
        progress: &ProgressHandle,
    ) -> Result<bool> {
        loop {
            if let Some((word_length, count, line_length)) =
                parse_line(&self.lines[self.next_offset..])
            {
                (self.word_range, self.count) =
                    (self.next_offset..self.next_offset + word_length, count);
                self.next_offset += line_length;
                let mut prefix = [0; 8];
                prefix
                    .iter_mut()
                    .zip(self.get_word())
                    .for_each(|(target, source)| *target = *source);
                self.prefix = u64::from_be_bytes(prefix);
                return Ok(true);
            }
            progress.check_cancellation()?;
            let Some(lines) = self.buffer.pop_segment(spill_file)? else {
                return Ok(false);
            };
            (self.lines, self.next_offset) = (lines, 0);
        }
    }
}

impl Ord for Cursor {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other
            .prefix
            .cmp(&self.prefix)
            .then_with(|| other.get_word().cmp(self.get_word()))
    }
}

impl PartialOrd for Cursor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cursor {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cursor {}
