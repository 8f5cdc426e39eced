//! FIFO buffers of lines, stored in memory or on disk.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use crate::Result;
use crate::error::WithPath;
use crate::runtime::parallel::lock_mutex;

/// The approximate size limit of a segment.
const MAX_SEGMENT_BYTES: usize = 1 << 16;

/// A temporary file that all buffers share. It is unlinked, so a crash cannot leak it.
pub struct SpillFile {
    directory: PathBuf,
    file: Mutex<Option<File>>,
}

impl SpillFile {
    /// The file is created in `directory` on first use.
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            file: Mutex::default(),
        }
    }

    fn access_file<T>(&self, action: impl FnOnce(&mut File) -> std::io::Result<T>) -> Result<T> {
        let mut guard = lock_mutex(&self.file);
        let file = match &mut *guard {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.directory).with_path(&self.directory)?),
        };
        action(file).with_path(&self.directory)
    }
}

enum SpillSegment {
    InMemory(Vec<u8>),
    OnDisk {
        start_offset: u64,
        byte_count: usize,
    },
}

/// Lines of `word<TAB>count`, in segments of complete lines.
#[derive(Default)]
pub struct SpillBuffer {
    segments: VecDeque<SpillSegment>,
    /// The number of leading segments that are on disk.
    spilled_count: usize,
}

/// Appends the line of `word` and `count`.
pub fn push_line(word: &[u8], count: u64, output: &mut Vec<u8>) {
    output.extend_from_slice(word);
    output.push(b'\t');
    output.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
    output.push(b'\n');
}

impl SpillBuffer {
    /// Appends a line. Returns whether it started a new segment.
    #[inline]
    pub fn push_entry(&mut self, word: &[u8], count: u64) -> bool {
        if let Some(SpillSegment::InMemory(bytes)) = self.segments.back_mut()
            && bytes.len() + word.len() + 24 <= MAX_SEGMENT_BYTES
        {
            push_line(word, count, bytes);
            return false;
        }
        let mut bytes = Vec::new();
        push_line(word, count, &mut bytes);
        self.segments.push_back(SpillSegment::InMemory(bytes));
        true
    }

    /// Moves all segments except the last `retained_count` to disk.
    pub fn spill_segments(&mut self, spill_file: &SpillFile, retained_count: usize) -> Result<()> {
        while self.spilled_count + retained_count < self.segments.len() {
            if let SpillSegment::InMemory(bytes) = &self.segments[self.spilled_count] {
                let append_segment = |file: &mut File| {
                    file.seek(SeekFrom::End(0))
                        .and_then(|offset| file.write_all(bytes).map(|()| offset))
                };
                self.segments[self.spilled_count] = SpillSegment::OnDisk {
                    start_offset: spill_file.access_file(append_segment)?,
                    byte_count: bytes.len(),
                };
            }
            self.spilled_count += 1;
        }
        Ok(())
    }

    /// Removes and returns the first segment.
    pub fn pop_segment(&mut self, spill_file: &SpillFile) -> Result<Option<Vec<u8>>> {
        self.spilled_count = self.spilled_count.saturating_sub(1);
        let read_segment = |segment| match segment {
            SpillSegment::InMemory(bytes) => Ok(bytes),
            SpillSegment::OnDisk {
                start_offset,
                byte_count,
            } => spill_file.access_file(|file| {
                let mut bytes = vec![0; byte_count];
                file.seek(SeekFrom::Start(start_offset))?;
                file.read_exact(&mut bytes).map(|()| bytes)
            }),
        };
        self.segments.pop_front().map(read_segment).transpose()
    }
}
