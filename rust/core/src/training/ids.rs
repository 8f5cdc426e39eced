//! The encoded corpus: little-endian `u32` word IDs, with [`SENTENCE_END`] after each sentence.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use bytemuck::Pod;

use crate::Result;
use crate::error::WithPath;

/// The sentence delimiter.
pub const SENTENCE_END: u32 = u32::MAX;

/// A per-thread reader of fixed-size records. It does not map the file, so that resident memory
/// stays bounded.
pub struct FixedRecordReader<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> FixedRecordReader<'a> {
    /// Opens the file.
    pub fn open(path: &'a Path) -> Result<Self> {
        Ok(Self {
            path,
            file: File::open(path).with_path(path)?,
        })
    }

    /// Replaces the content of `output` with the records in `range`.
    pub fn read_records<T: Pod>(&mut self, range: Range<u64>, output: &mut Vec<T>) -> Result<()> {
        output.resize((range.end - range.start) as usize, T::zeroed());
        let seek_position = SeekFrom::Start(range.start * size_of::<T>() as u64);
        self.file.seek(seek_position).with_path(self.path)?;
        self.file
            .read_exact(bytemuck::cast_slice_mut(output))
            .with_path(self.path)
    }

    /// Replaces the content of `output` with the word IDs in `range`.
    pub fn read_ids(&mut self, range: Range<u64>, output: &mut Vec<u32>) -> Result<()> {
        self.read_records(range, output)?;
        output.iter_mut().for_each(|id| *id = u32::from_le(*id));
        Ok(())
    }
}

/// Returns the number of IDs in the file, including sentence delimiters.
pub fn get_id_count(path: &Path) -> Result<u64> {
    Ok(path.metadata().with_path(path)?.len() / size_of::<u32>() as u64)
}
