//! Seeded random numbers, shuffling and negative sampling.

use crate::runtime::random::mix_bits;

/// SplitMix64.
pub struct Rng(u64);

impl Rng {
    /// Creates a generator whose seed depends on all of `keys`.
    pub fn new(keys: &[u64]) -> Self {
        Self(keys.iter().fold(0, |state, &key| mix_bits(state ^ key)))
    }

    /// Returns 64 random bits.
    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix_bits(self.0)
    }

    /// Returns a uniform integer in `0..bound`.
    #[inline(always)]
    pub fn next_below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Shuffles `items` in place (Fisher-Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in (1..items.len()).rev() {
            items.swap(index, self.next_below(index + 1));
        }
    }

    /// Returns a random permutation of `0..count`.
    pub fn create_permutation(&mut self, count: usize) -> Vec<usize> {
        let mut permutation: Vec<_> = (0..count).collect();
        self.shuffle(&mut permutation);
        permutation
    }
}

/// Returns the threshold that a uniform `u32` does not exceed with the given `probability`.
pub fn compute_threshold(probability: f64) -> u32 {
    (probability * f64::from(u32::MAX)) as u32
}

/// Samples words in proportion to the square root of their counts, as fastText does. Uses the alias
/// method (Vose 1991): a slot selects its index up to a threshold, and its alias above it.
pub struct NegativeSampler(Vec<(u32, u32)>);

impl NegativeSampler {
    /// Builds the table.
    pub fn new(counts: &[u64]) -> Self {
        let mut probabilities: Vec<_> = counts.iter().map(|&count| (count as f64).sqrt()).collect();
        let scale = counts.len() as f64 / probabilities.iter().sum::<f64>();
        probabilities
            .iter_mut()
            .for_each(|probability| *probability *= scale);
        let mut slots: Vec<_> = (0..counts.len() as u32)
            .map(|word_id| (u32::MAX, word_id))
            .collect();
        let (mut underfull_slots, mut overfull_slots): (Vec<_>, Vec<_>) =
            (0..counts.len()).partition(|&word_id| probabilities[word_id] < 1.0);
        while let (Some(word_id), Some(&alias)) = (underfull_slots.pop(), overfull_slots.last()) {
            slots[word_id] = (compute_threshold(probabilities[word_id]), alias as u32);
            probabilities[alias] -= 1.0 - probabilities[word_id];
            if probabilities[alias] < 1.0 {
                underfull_slots.extend(overfull_slots.pop());
            }
        }
        Self(slots)
    }

    /// Returns the ID of a random word.
    #[inline(always)]
    pub fn sample_word(&self, rng: &mut Rng) -> u32 {
        let bits = rng.next_u64();
        let slot = ((bits >> 32) * self.0.len() as u64) >> 32;
        let (threshold, alias) = self.0[slot as usize];
        std::hint::select_unpredictable(bits as u32 <= threshold, slot as u32, alias)
    }
}

#[cfg(test)]
mod tests {
    use super::{NegativeSampler, Rng};

    #[test]
    fn samples_are_proportional_to_square_root_of_counts() {
        let (sampler, mut rng, mut frequencies) = (
            NegativeSampler::new(&[100, 36, 9, 1]),
            Rng::new(&[1]),
            [0.0; 4],
        );
        for _ in 0..200_000 {
            frequencies[sampler.sample_word(&mut rng) as usize] += 1.0 / 200_000.0;
        }
        for (actual, expected) in frequencies.iter().zip([0.5f64, 0.3, 0.15, 0.05]) {
            assert!(
                (actual - expected).abs() < 0.005,
                "expected {expected}, got {actual}"
            );
        }
    }
}
