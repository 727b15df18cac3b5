//! Chooses vector instructions at run time, so that one binary suits every processor.

/// Runs `work`, compiled for AVX2 and BMI where the processor has them. Only what is inlined into
/// `work` gains, so the closure and its hot callees are marked `#[inline(always)]`.
#[inline(always)]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
        {
            // SAFETY: the processor has just been found to have each feature that is enabled.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

/// Starts loading the cache line of `slice[index]`. An index out of bounds does no harm.
#[inline(always)]
pub fn prefetch<T>(slice: &[T], index: usize) {
    let _address = slice.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it cannot fault at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
