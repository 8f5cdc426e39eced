//! Matrices that threads update without locks (Hogwild: Niu et al. 2011).
//!
//! Two threads may write a row concurrently. That is a data race by Rust's rules, accepted as in
//! every word2vec trainer: rows contain only numbers, which never determine an address without a
//! bounds check, so the worst outcome is a lost update. This is the only `unsafe` training module.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::runtime::huge_pages::prefetch_address;

/// A row-major matrix that any thread may write.
#[derive(Clone, Copy)]
pub struct HogwildMatrix<'a, T> {
    base_pointer: *mut T,
    row_count: usize,
    width: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: see the module documentation.
unsafe impl<T: Pod> Sync for HogwildMatrix<'_, T> {}

impl<'a, T: Pod> HogwildMatrix<'a, T> {
    /// Wraps `elements` as rows of length `width`.
    pub fn new(elements: &'a mut [T], width: usize) -> Self {
        let (base_pointer, row_count) = (elements.as_mut_ptr(), elements.len() / width);
        Self {
            base_pointer,
            row_count,
            width,
            borrow: PhantomData,
        }
    }

    /// Returns the number of elements per row.
    #[inline(always)]
    pub fn get_width(&self) -> usize {
        self.width
    }

    /// Returns row `index`. A thread borrows one row of a matrix at a time.
    #[inline(always)]
    pub fn get_row_mut(&mut self, index: usize) -> &mut [T] {
        assert!(index < self.row_count);
        // SAFETY: the row is within the borrowed slice. On data races, see the module documentation.
        unsafe {
            std::slice::from_raw_parts_mut(self.base_pointer.add(index * self.width), self.width)
        }
    }

    /// Prefetches row `index`, if the processor has a prefetch instruction.
    #[inline(always)]
    pub fn prefetch_row(&self, index: usize) {
        let row_pointer = self.base_pointer.wrapping_add(index * self.width);
        for column in 0..self.width {
            prefetch_address(row_pointer.wrapping_add(column));
        }
    }
}
