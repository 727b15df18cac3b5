//! Hints that start loading memory into the cache before it is read.

/// Starts loading the cache line of `slice[index]`. An index out of bounds does no harm.
#[inline(always)]
pub fn prefetch<T>(slice: &[T], index: usize) {
    prefetch_address(slice.as_ptr().wrapping_add(index).cast(), true);
}

/// Like [`prefetch`], but only into the second-level cache, which can wait for more lines at once.
#[inline(always)]
pub fn prefetch_far(text: &[u8], index: usize) {
    prefetch_address(text.as_ptr().wrapping_add(index), false);
}

#[inline(always)]
fn prefetch_address(_address: *const u8, _is_needed_soon: bool) {
    #[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
    // SAFETY: every x86-64 processor has these instructions, and they cannot fault at any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match _is_needed_soon {
            true => _mm_prefetch::<_MM_HINT_T0>(_address.cast()),
            false => _mm_prefetch::<_MM_HINT_T1>(_address.cast()),
        }
    }
}
