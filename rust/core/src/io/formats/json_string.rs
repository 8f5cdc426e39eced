//! Encodes and decodes JSON strings. Invalid UTF-8 bytes are preserved, and lone surrogates as
//! WTF-8.
//!
//! Both directions copy a complete window, then truncate the output at the first special byte.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};

use crate::text::chars;
use crate::text::scan::{WINDOW_SIZE, load_window};

/// Appends the bytes of `window` before the first bit of `special_mask`, and returns their count.
#[inline(always)]
fn copy_unescaped<S: Simd>(
    window: u8x64<S>,
    special_mask: u64,
    max_length: usize,
    output: &mut Vec<u8>,
) -> usize {
    let (plain_length, old_length) = (
        max_length.min(special_mask.trailing_zeros() as usize),
        output.len(),
    );
    output.extend_from_slice(&window.to_array());
    output.truncate(old_length + plain_length);
    plain_length
}

/// Appends the string at `start` to `output`. Returns the index after it, or the index of the
/// error.
pub fn read_string(line: &[u8], start: usize, output: &mut Vec<u8>) -> Result<usize, usize> {
    dispatch!(Level::new(), simd => {
        let mut index = start + 1;
        while index < line.len() {
            let window = load_window(simd, line, index);
            let special_mask = (window.simd_eq(b'"') | window.simd_eq(b'\\')).to_bitmask();
            index += copy_unescaped(window, special_mask, WINDOW_SIZE, output);
            if special_mask != 0 && line[index] == b'"' {
                return Ok(index + 1);
            } else if special_mask != 0 {
                index += read_escape(&line[index..], output).ok_or(index)?;
            }
        }
        Err(line.len())
    })
}

/// Returns the UTF-16 code unit of the `\u` escape at the start of `text`.
#[inline(always)]
fn read_code_unit(text: &[u8]) -> Option<u32> {
    let &[b'\\', b'u', a, b, c, d, ..] = text else {
        return None;
    };
    let convert_digit = |byte: u8| u32::from(HEX_VALUES[usize::from(byte)]);
    let digits = [
        convert_digit(a),
        convert_digit(b),
        convert_digit(c),
        convert_digit(d),
    ];
    (digits[0] | digits[1] | digits[2] | digits[3] < 16)
        .then(|| digits[0] << 12 | digits[1] << 8 | digits[2] << 4 | digits[3])
}

/// The value of each hexadecimal digit; 16 for other bytes.
const HEX_VALUES: [u8; 256] = {
    let (mut values, mut byte) = ([16; 256], 0);
    while byte < 256 {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as u8;
        }
        byte += 1;
    }
    values
};

/// Decodes the escape at the start of `text`, and returns its length.
#[inline(always)]
fn read_escape(text: &[u8], output: &mut Vec<u8>) -> Option<usize> {
    let Some(unit) = read_code_unit(text) else {
        let index = b"\"\\/bfnrt"
            .iter()
            .position(|letter| Some(letter) == text.get(1))?;
        output.push(b"\"\\/\x08\x0c\n\r\t"[index]);
        return Some(2);
    };
    let encode_continuation = |bits: u32| 0x80 | bits as u8 & 63;
    match unit {
        0x80..0x800 => {
            output.extend_from_slice(&[0xc0 | (unit >> 6) as u8, encode_continuation(unit)])
        }
        0..0x80 => output.push(unit as u8),
        _ => {
            if let (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) = (unit, read_code_unit(&text[6..]))
            {
                let pair = char::from_u32(0x10000 + ((unit & 0x3ff) << 10 | low & 0x3ff))?;
                output.extend_from_slice(pair.encode_utf8(&mut [0; 4]).as_bytes());
                return Some(12);
            }
            output.extend_from_slice(&[
                0xe0 | (unit >> 12) as u8,
                encode_continuation(unit >> 6),
                encode_continuation(unit),
            ]);
        }
    }
    Some(6)
}

/// Appends `text` as a JSON string; with `ascii_only`, non-ASCII characters become `\u` escapes.
pub fn push_string(text: &[u8], ascii_only: bool, output: &mut Vec<u8>) {
    output.push(b'"');
    dispatch!(Level::new(), simd => {
        let mut index = 0;
        while index < text.len() {
            let window = load_window(simd, text, index);
            // 0xED is the lead byte of a lone surrogate, among other characters.
            let non_ascii = if ascii_only { window.simd_ge(0x80) } else { window.simd_eq(0xed) };
            let special_mask = (window.simd_lt(b' ') | window.simd_eq(b'"') | window.simd_eq(b'\\') | non_ascii).to_bitmask();
            index += copy_unescaped(window, special_mask, text.len() - index, output);
            if special_mask != 0 {
                index += push_escape(&text[index..], ascii_only, output);
            }
        }
    });
    output.push(b'"');
}

/// Escapes the first character of `text`, and returns its length.
#[inline(always)]
fn push_escape(text: &[u8], ascii_only: bool, output: &mut Vec<u8>) -> usize {
    let mut push_unit = |unit: u16| {
        let convert_digit = |shift: u16| b"0123456789abcdef"[usize::from(unit >> shift & 15)];
        output.extend_from_slice(&[
            b'\\',
            b'u',
            convert_digit(12),
            convert_digit(8),
            convert_digit(4),
            convert_digit(0),
        ]);
    };
    let escape_letter = match *text {
        [high @ 0xc2..0xe0, low @ 0x80..0xc0, ..] => {
            push_unit(u16::from(high & 31) << 6 | u16::from(low & 63));
            return 2;
        }
        [byte @ (b'"' | b'\\'), ..] => byte,
        [b'\n', ..] => b'n',
        [b'\r', ..] => b'r',
        [b'\t', ..] => b't',
        [8, ..] => b'b',
        [12, ..] => b'f',
        [0xed, high @ 0xa0..=0xbf, low @ 0x80..=0xbf, ..] => {
            push_unit(0xd000 | u16::from(high & 63) << 6 | u16::from(low & 63));
            return 3;
        }
        [0xed, ..] if !ascii_only => {
            output.push(0xed);
            return 1;
        }
        _ => {
            let (c, length) = chars::decode_first(text).unwrap_or_default();
            c.encode_utf16(&mut [0; 2])
                .iter()
                .copied()
                .for_each(push_unit);
            return length;
        }
    };
    output.extend_from_slice(&[b'\\', escape_letter]);
    1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn string_round_trip_matches_serde(text in "(?s).{0,200}", ascii_only in any::<bool>()) {
            let (mut encoded, mut decoded) = (Vec::new(), Vec::new());
            push_string(text.as_bytes(), ascii_only, &mut encoded);
            prop_assert!(encoded.is_ascii() || !ascii_only);
            prop_assert_eq!(&serde_json::from_slice::<String>(&encoded).unwrap(), &text);
            prop_assert_eq!(read_string(&encoded, 0, &mut decoded), Ok(encoded.len()));
            prop_assert_eq!(decoded, text.as_bytes());
        }
    }
}
