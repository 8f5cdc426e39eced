//! Arithmetic on rows of `f32`, with the SIMD instruction set detected at run time.
//!
//! Every function must be inlined into a `dispatch!` to use those instructions. The kernels index
//! their rows: `zip` is not always inlined there, which cost 10% of the training time.
#![allow(clippy::needless_range_loop)]

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, f32x16, prelude::*};

/// The number of values in one [`CacheLine`].
pub const LANES: usize = 16;

/// One cache line of a row. Rows are zero-padded to complete lines, so no loop has a remainder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine(pub [f32; LANES]);

impl CacheLine {
    /// Loads the line into SIMD registers.
    #[inline(always)]
    pub fn load_vector<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    /// Overwrites the line.
    #[inline(always)]
    pub fn store_vector<S: Simd>(&mut self, value: f32x16<S>) {
        value.store_array(&mut self.0);
    }
}

/// The dot product of two rows.
#[inline(always)]
pub fn compute_dot_product<S: Simd>(simd: S, left: &[CacheLine], right: &[CacheLine]) -> f32 {
    let mut sum = f32x16::splat(simd, 0.0);
    let right = &right[..left.len()];
    for index in 0..left.len() {
        sum = left[index]
            .load_vector(simd)
            .mul_add(right[index].load_vector(simd), sum);
    }
    sum.reduce_sum()
}

/// `row += scale * other`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, row: &mut [CacheLine], scale: f32, other: &[CacheLine]) {
    let other = &other[..row.len()];
    for index in 0..row.len() {
        let sum = other[index]
            .load_vector(simd)
            .mul_add(scale, row[index].load_vector(simd));
        row[index].store_vector(sum);
    }
}

/// `row = scale * other`.
#[inline(always)]
pub fn set_scaled<S: Simd>(simd: S, row: &mut [CacheLine], scale: f32, other: &[CacheLine]) {
    let other = &other[..row.len()];
    for index in 0..row.len() {
        row[index].store_vector(other[index].load_vector(simd) * scale);
    }
}

/// `1 / sqrt(x)`, to at least 11 bits.
#[inline(always)]
pub fn compute_inverse_sqrt<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm256_rsqrt_ps, _mm512_rsqrt14_ps};

        use fearless_simd::{f32x8, kernel};

        kernel!(
            #[inline(always)]
            fn compute_avx512(token: Avx512, x: [f32; 16]) -> [f32; 16] {
                let x = f32x16::load_array(token, x);
                f32x16::simd_from(token, _mm512_rsqrt14_ps(x.into())).to_array()
            }
        );
        kernel!(
            #[inline(always)]
            fn compute_avx2(token: Avx2, x: [f32; 16]) -> [f32; 16] {
                let (low, high) = f32x16::load_array(token, x).split();
                let low = f32x8::simd_from(token, _mm256_rsqrt_ps(low.into()));
                let high = f32x8::simd_from(token, _mm256_rsqrt_ps(high.into()));
                low.combine(high).to_array()
            }
        );
        if let Some(token) = simd.level().as_avx512() {
            return f32x16::load_array(simd, compute_avx512(token, x.to_array()));
        }
        if let Some(token) = simd.level().as_avx2() {
            return f32x16::load_array(simd, compute_avx2(token, x.to_array()));
        }
    }
    f32x16::splat(simd, 1.0) / x.sqrt()
}

/// Returns every SIMD level that the CPU supports, for comparison with scalar code.
#[cfg(test)]
pub fn list_simd_levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;

    let best_level = Level::new();
    #[allow(unused_mut)]
    let mut levels = vec![best_level, Level::fallback()];
    #[cfg(target_arch = "x86_64")]
    {
        levels.extend(best_level.as_avx2().map(Level::Avx2));
        levels.extend(best_level.as_sse4_2().map(Level::Sse4_2));
        levels.extend(best_level.as_sse2().map(Level::Sse2));
    }
    levels
}
