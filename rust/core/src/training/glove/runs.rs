//! Counts spilled to disk. A run is a directory with one file per block. Each row is its entry
//! count (`u32`), then the column (`u32`) and weight (`u64`) of each entry, all little-endian.

use std::fs::File;
use std::io::{BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::row_counts::{BlockSink, RowCounts};
use crate::Result;
use crate::error::WithPath;

const BUFFER_SIZE: usize = 1 << 16;

/// Writes one block of a run.
pub struct RunWriter {
    path: PathBuf,
    file: BufWriter<File>,
}

impl RunWriter {
    /// Creates the file of `block_index` in `run_directory`.
    pub fn create(run_directory: &Path, block_index: usize) -> Result<Self> {
        let path = run_directory.join(block_index.to_string());
        let file = BufWriter::with_capacity(BUFFER_SIZE, File::create(&path).with_path(&path)?);
        Ok(Self { path, file })
    }
}

impl BlockSink for RunWriter {
    fn write_row(&mut self, counts: &mut RowCounts) -> Result<()> {
        let mut entries = counts.drain();
        self.file
            .write_all(&(entries.len() as u32).to_le_bytes())
            .with_path(&self.path)?;
        let write_entry = |(column, weight): (u32, u64)| {
            self.file.write_all(&column.to_le_bytes())?;
            self.file.write_all(&weight.to_le_bytes())
        };
        entries.try_for_each(write_entry).with_path(&self.path)
    }

    fn flush_block(mut self) -> Result<()> {
        self.file.flush().with_path(&self.path)
    }
}

/// Reads one block of a run.
pub struct RunReader {
    path: PathBuf,
    file: BufReader<File>,
}

impl RunReader {
    /// Opens the file of `block_index` in `run_directory`.
    pub fn open(run_directory: &Path, block_index: usize) -> Result<Self> {
        let path = run_directory.join(block_index.to_string());
        let file = BufReader::with_capacity(BUFFER_SIZE, File::open(&path).with_path(&path)?);
        Ok(Self { path, file })
    }

    /// Adds the next row, whose index is `row_index`, to `counts`.
    pub fn add_row(&mut self, row_index: usize, counts: &mut RowCounts) -> Result<()> {
        let mut add_entries = || {
            for _ in 0..u32::from_le_bytes(read_array(&mut self.file)?) {
                let column = u32::from_le_bytes(read_array(&mut self.file)?);
                if column as usize > row_index {
                    return Err(ErrorKind::InvalidData.into());
                }
                counts.add_weight(column, u64::from_le_bytes(read_array(&mut self.file)?));
            }
            Ok(())
        };
        add_entries().with_path(&self.path)
    }
}

#[inline(always)]
fn read_array<const N: usize>(file: &mut impl Read) -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}
