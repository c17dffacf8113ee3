//! Lets loops over pixels use AVX2 where the CPU has it, while the binary still runs on any x86-64.

/// Only code that is inlined into `work` gains, so mark it, and what it calls, `#[inline(always)]`.
/// Results are the same either way, since no multiplication is fused with an addition.
pub(super) fn widest<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the CPU has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}
