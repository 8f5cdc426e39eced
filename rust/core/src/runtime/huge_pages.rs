//! Huge-page allocation and prefetching for large randomly accessed tables.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::Result;
use crate::error::Message;

/// A zeroed array in an anonymous memory map, on huge pages where available.
pub struct HugePageArray<T> {
    memory_map: MmapMut,
    item_type: PhantomData<T>,
}

impl<T: Pod> HugePageArray<T> {
    /// Allocates an array of `item_count` zeros.
    pub fn allocate_zeroed(item_count: usize) -> Result<Self> {
        let create_error = |error| {
            Message::new("out of memory ({error}); lower {0}", &["memory"])
                .with_value("error", error)
                .into_input_error()
        };
        let memory_map = MmapMut::map_anon(item_count * size_of::<T>()).map_err(create_error)?;
        // Only a hint: if it fails, the table is slower but correct.
        #[cfg(target_os = "linux")]
        let _ = memory_map.advise(memmap2::Advice::HugePage);
        Ok(Self {
            memory_map,
            item_type: PhantomData,
        })
    }
}

impl<T: Pod> Deref for HugePageArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.memory_map)
    }
}

impl<T: Pod> DerefMut for HugePageArray<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory_map)
    }
}

/// Prefetches the cache line at `address`, if the CPU has a prefetch instruction.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch_address<T>(address: *const T) {
    // SAFETY: a prefetch reads nothing, and never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
