//! Decompresses the members of a gzip file, and skips the zero bytes that tape blocking adds.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// A multi-member gzip decoder that accepts zero padding after any member, as Python's does.
pub struct PaddedGzipDecoder<R> {
    member: Option<GzDecoder<R>>,
}

impl<R: BufRead> PaddedGzipDecoder<R> {
    /// Decompresses `source`, which must start with a member.
    pub fn new(source: R) -> Self {
        Self {
            member: Some(GzDecoder::new(source)),
        }
    }
}

/// Consumes zero bytes, and returns whether other bytes follow.
fn skip_padding(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = source.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zero_count => source.consume(zero_count),
        }
    }
}

impl<R: BufRead> Read for PaddedGzipDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_next_member = skip_padding(member.get_mut())?;
            self.member = (self.member.take())
                .filter(|_| has_next_member)
                .map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}
