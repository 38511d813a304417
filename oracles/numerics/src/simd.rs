//! Runs loops with the widest vector instructions that the processor has.

/// Calls `work`, compiled for AVX-512 or AVX2 where available. Only code inlined into it benefits,
/// so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
#[allow(unsafe_code)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    match *x86::LEVEL {
        // SAFETY: `LEVEL` has detected every feature that the function enables.
        x86::Level::Avx512 => return unsafe { x86::with_avx512(work) },
        // SAFETY: as above.
        x86::Level::Avx2 => return unsafe { x86::with_avx2(work) },
        x86::Level::Baseline => {}
    }
    work()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::is_x86_feature_detected as has;
    use std::sync::LazyLock;

    #[derive(Clone, Copy)]
    pub enum Level {
        Baseline,
        Avx2,
        Avx512,
    }

    pub static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let has_avx2 = has!("avx2") && has!("fma") && has!("f16c") && has!("bmi2") && has!("lzcnt");
        let has_avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
        match (has_avx2, has_avx512) {
            (true, true) => Level::Avx512,
            (true, false) => Level::Avx2,
            (false, _) => Level::Baseline,
        }
    });

    #[target_feature(enable = "avx2,fma,f16c,bmi2,lzcnt")]
    pub fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[target_feature(enable = "avx2,fma,f16c,bmi2,lzcnt,avx512f,avx512bw,avx512dq,avx512vl")]
    pub fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
}
