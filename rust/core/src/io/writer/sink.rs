//! Output targets: stdout, memory, one file, or one file per input.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::WithPath;
use crate::io::byte_stream::ByteStream;
use crate::io::compression::codec::Codec;
use crate::runtime::tasks;
use crate::{ProgressHandle, Result};

/// The uncompressed size of one member of a compressed file. Members are compressed in parallel.
const MEMBER_SIZE: usize = 2 << 20;

enum Target {
    Memory(Vec<u8>),
    Stdout,
    File(File),
    /// One frame, since some readers of Zstandard stop silently after the first.
    Zstd(zstd::Encoder<'static, File>),
    Members {
        file: File,
        codec: Codec,
        pending: Vec<u8>,
        is_empty: bool,
    },
}

/// Writes bytes, compressed according to the file's suffix.
pub struct Sink {
    target: Target,
    path: PathBuf,
    thread_count: usize,
    /// With one file per input: the output paths, by input index.
    paths_by_input: Vec<PathBuf>,
}

impl Sink {
    /// Buffers the bytes for [`Self::take_bytes`].
    pub fn open_memory() -> Self {
        Self {
            target: Target::Memory(Vec::new()),
            path: "stdout".into(),
            thread_count: 1,
            paths_by_input: Vec::new(),
        }
    }

    /// Writes to stdout.
    pub fn open_stdout() -> Self {
        Self {
            target: Target::Stdout,
            ..Self::open_memory()
        }
    }

    /// Appends to `path`, creating it if necessary.
    pub fn open_file(path: &Path, thread_count: usize) -> Result<Self> {
        Ok(Self {
            target: open_target(path, thread_count).with_path(path)?,
            path: path.into(),
            thread_count,
            paths_by_input: Vec::new(),
        })
    }

    /// Appends to `path` without compression, regardless of its suffix.
    pub fn open_raw_file(path: &Path) -> Result<Self> {
        Ok(Self {
            target: Target::File(open_for_append(path).with_path(path)?),
            path: path.into(),
            ..Self::open_memory()
        })
    }

    /// Writes the output of each input to a separate file.
    pub fn open_files(paths_by_input: Vec<PathBuf>, thread_count: usize) -> Self {
        Self {
            paths_by_input,
            thread_count,
            ..Self::open_memory()
        }
    }

    /// Whether each input has a separate output file.
    pub fn has_file_per_input(&self) -> bool {
        !self.paths_by_input.is_empty()
    }

    /// Selects the input that subsequent writes belong to.
    pub fn select_input(&mut self, input_index: u64) -> Result<()> {
        if let Some(path) = self
            .paths_by_input
            .get(input_index as usize)
            .filter(|&path| *path != self.path)
            .cloned()
        {
            self.finish_output()?;
            self.target = open_target(&path, self.thread_count).with_path(&path)?;
            self.path = path;
        }
        Ok(())
    }

    /// Writes `bytes`.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let result = match &mut self.target {
            Target::Memory(buffer) => buffer.write_all(bytes),
            Target::Stdout => io::stdout().write_all(bytes),
            Target::File(file) => file.write_all(bytes),
            Target::Zstd(encoder) => encoder.write_all(bytes),
            Target::Members {
                file,
                codec,
                pending,
                is_empty,
            } => {
                pending.extend_from_slice(bytes);
                while pending.len() >= MEMBER_SIZE * self.thread_count {
                    write_members(
                        pending.drain(..MEMBER_SIZE * self.thread_count).as_slice(),
                        *codec,
                        file,
                        &self.path,
                    )?;
                    *is_empty = false;
                }
                Ok(())
            }
        };
        result.with_path(&self.path)
    }

    /// Writes the content of the file `path`; with `decompress`, decoded according to its suffix.
    pub fn copy_file(
        &mut self,
        path: &Path,
        decompress: bool,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let mut bytes: ByteStream = Box::new(File::open(path).with_path(path)?);
        if let Some(codec) = Codec::from_suffix(path).filter(|_| decompress) {
            bytes = codec
                .decompress_stream(bytes, self.thread_count)
                .with_path(path)?;
        }
        let mut buffer = vec![0; 1 << 18];
        while let count @ 1.. = bytes.read(&mut buffer).with_path(path)? {
            progress
                .check_cancellation()
                .and_then(|()| self.write_bytes(&buffer[..count]))?;
            progress.add_progress(count as u64);
        }
        Ok(())
    }

    /// Returns the bytes that a memory sink has buffered since the last call.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        match &mut self.target {
            Target::Memory(buffer) => std::mem::take(buffer),
            _ => Vec::new(),
        }
    }

    /// Flushes pending bytes and closes the file.
    pub fn finish_output(&mut self) -> Result<()> {
        let result = match std::mem::replace(&mut self.target, Target::Memory(Vec::new())) {
            Target::Memory(_) | Target::File(_) => Ok(()),
            Target::Stdout => io::stdout().flush(),
            Target::Zstd(encoder) => encoder.finish().map(drop),
            Target::Members {
                mut file,
                codec,
                pending,
                is_empty,
            } => {
                if is_empty && pending.is_empty() {
                    codec
                        .compress_member(b"")
                        .and_then(|member| file.write_all(&member))
                } else {
                    return write_members(&pending, codec, &mut file, &self.path);
                }
            }
        };
        result.with_path(&self.path)
    }
}

fn open_for_append(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

fn open_target(path: &Path, thread_count: usize) -> io::Result<Target> {
    let file = open_for_append(path)?;
    Ok(match Codec::from_suffix(path) {
        None => Target::File(file),
        Some(Codec::Zstd) => {
            let mut encoder = zstd::Encoder::new(file, 0)?;
            encoder.include_checksum(true)?;
            // Zstandard's workers are additional to the calling thread, so one thread means no
            // workers.
            encoder.multithread(if thread_count > 1 {
                thread_count.min(8) as u32
            } else {
                0
            })?;
            Target::Zstd(encoder)
        }
        Some(codec) => Target::Members {
            file,
            codec,
            pending: Vec::new(),
            is_empty: true,
        },
    })
}

fn write_members(bytes: &[u8], codec: Codec, file: &mut File, path: &Path) -> Result<()> {
    let members = bytes.chunks(MEMBER_SIZE);
    let compressed = tasks::map_items(members.len(), members, |member| {
        codec.compress_member(member).with_path(path)
    })?;
    compressed
        .iter()
        .try_for_each(|member| file.write_all(member))
        .with_path(path)
}
