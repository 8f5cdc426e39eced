//! A small neural classifier over the tokens around a match, from `context-model.tsv`.

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::classes::{self, Flags};
use super::context::{CONTEXT_TOKENS, Context};

/// The number of components of a token vector.
const DIMENSION: usize = 12;
/// The maximum number of hidden units.
const MAX_UNITS: usize = 32;
/// The stored value of a vector component of 1.
const QUANTIZATION_SCALE: f32 = 127.0;

type TokenVector = [i8; DIMENSION];

/// Token vectors, concatenated and passed through one layer of rectified linear units.
#[derive(Debug, Default)]
pub struct ContextModel {
    /// The relative indices of the input tokens.
    offsets: Vec<i8>,
    bias: f32,
    unit_count: usize,
    /// One column per hidden unit. The rows are the output weights, the biases and the weights of
    /// each input, so that an input updates all units with SIMD.
    weights: Vec<[f32; MAX_UNITS]>,
    /// The vectors, by the hash of their key.
    vectors: HashMap<u64, TokenVector>,
    /// The vectors of unlisted words, by suffix.
    suffix_vectors: Vec<(String, TokenVector)>,
}

fn parse_numbers<Number: std::str::FromStr>(text: &str) -> Option<Vec<Number>> {
    text.split(' ').map(|number| number.parse().ok()).collect()
}

fn parse_vector(hex_digits: &str) -> Option<TokenVector> {
    let digits: &[u8; 2 * DIMENSION] = hex_digits.as_bytes().try_into().ok()?;
    let mut vector = [0; DIMENSION];
    for (index, &digit) in digits.iter().enumerate() {
        vector[index / 2] = vector[index / 2] << 4 | char::from(digit).to_digit(16)? as i8;
    }
    Some(vector)
}

impl ContextModel {
    /// Parses the format that `docs/flipping.md` describes.
    pub fn parse_model(text: &str) -> Result<Self, String> {
        let mut model = Self::default();
        model.vectors.reserve(text.len() / (3 * DIMENSION));
        for (index, line) in text.lines().enumerate() {
            if !line.is_empty() && !line.starts_with('#') && model.parse_row(line).is_none() {
                return Err(format!(
                    "line {} is not a valid offsets, bias, unit or token row",
                    index + 1
                ));
            }
        }
        Ok(model)
    }

    fn parse_row(&mut self, line: &str) -> Option<()> {
        match line.split_once('\t')? {
            ("token", cells) => {
                let (key, hex_digits) = cells.split_once('\t')?;
                let vector = parse_vector(hex_digits)?;
                match key.strip_prefix('*').filter(|suffix| !suffix.is_empty()) {
                    Some(suffix) => self.suffix_vectors.push((suffix.into(), vector)),
                    None => drop(self.vectors.insert(xxh3_64(key.as_bytes()), vector)),
                }
            }
            ("offsets", cell) if self.unit_count == 0 => {
                let is_in_context =
                    |offset: &i8| (1..=CONTEXT_TOKENS).contains(&offset.unsigned_abs().into());
                self.offsets = parse_numbers(cell).filter(|offsets: &Vec<i8>| {
                    offsets.len() <= 2 * CONTEXT_TOKENS && offsets.iter().all(is_in_context)
                })?;
            }
            ("bias", cell) => self.bias = cell.parse().ok()?,
            ("unit", cell) if self.unit_count < MAX_UNITS => {
                let weight_count = 2 + self.offsets.len() * DIMENSION;
                let unit = parse_numbers(cell).filter(|unit| unit.len() == weight_count)?;
                self.weights.resize(weight_count, [0.0; MAX_UNITS]);
                for (row, weight) in self.weights.iter_mut().zip(unit) {
                    row[self.unit_count] = weight;
                }
                self.unit_count += 1;
            }
            _ => return None,
        }
        Some(())
    }

    /// Returns the vector of the token at `offset`, which has `flags` and the lower-case `key`.
    fn get_vector(&self, offset: i8, flags: Flags, key: &[u8]) -> TokenVector {
        let get_row = |name: &str| self.vectors.get(&xxh3_64(name.as_bytes()));
        let find_suffix_row = || {
            let mut rows = self.suffix_vectors.iter();
            rows.find_map(|(suffix, vector)| key.ends_with(suffix.as_bytes()).then_some(vector))
        };
        let vector = if flags.intersects(classes::BOUNDARY) {
            get_row("<edge>")
        } else if flags.intersects(classes::NUMBER) {
            get_row("<number>")
        } else if flags.intersects(classes::HYPHENATED) {
            get_row("<hyphenated>")
        } else if offset > 0 && flags.intersects(classes::TITLE_CASE) {
            get_row("<capital>")
        } else if flags.intersects(classes::PUNCTUATION) {
            self.vectors
                .get(&xxh3_64(key))
                .or_else(|| get_row("<mark>"))
        } else {
            (self.vectors.get(&xxh3_64(key)))
                .or_else(find_suffix_row)
                .or_else(|| get_row("<word>"))
        };
        vector.copied().unwrap_or_default()
    }

    /// Whether the score of `context` is positive.
    #[inline(never)]
    pub fn accepts_context(&self, context: &mut Context) -> bool {
        let [output_weights, biases, input_weights @ ..] = &self.weights[..] else {
            return false;
        };
        let mut activations = *biases;
        for (&offset, rows) in self.offsets.iter().zip(input_weights.chunks(DIMENSION)) {
            let (flags, key) = context.read_key(offset);
            let vector = self.get_vector(offset, flags, key);
            for (&value, row) in vector.iter().zip(rows) {
                let input = f32::from(value) / QUANTIZATION_SCALE;
                for unit in 0..MAX_UNITS {
                    activations[unit] += input * row[unit];
                }
            }
        }
        let outputs = activations.iter().zip(output_weights);
        self.bias
            + outputs
                .map(|(sum, weight)| sum.max(0.0) * weight)
                .sum::<f32>()
            > 0.0
    }
}
