//! Runs a closure compiled for the widest SIMD that this processor has.

/// Calls `body`. Only code inlined into it benefits, so mark it and what it calls `inline(always)`.
#[inline(always)]
pub(crate) fn vectorised<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    return x86::dispatch(body);
    #[cfg(not(target_arch = "x86_64"))]
    body()
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "calling a function compiled for features that were detected at run time")]
mod x86 {
    use std::sync::atomic::{AtomicU8, Ordering};

    const UNKNOWN: u8 = 0;
    const BASELINE: u8 = 1;
    const AVX2: u8 = 2;
    const AVX512: u8 = 3;

    static LEVEL: AtomicU8 = AtomicU8::new(UNKNOWN);

    #[inline(always)]
    pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
        match LEVEL.load(Ordering::Relaxed) {
            // SAFETY: `detect` stores this level only if the processor has all that `avx512` enables.
            AVX512 => unsafe { avx512(body) },
            // SAFETY: likewise for `avx2`.
            AVX2 => unsafe { avx2(body) },
            _ => baseline(body),
        }
    }

    #[cold]
    fn detect() {
        use is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2");
        let avx512 = avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
        let level = [BASELINE, AVX2, AVX512][usize::from(avx2) + usize::from(avx512)];
        LEVEL.store(level, Ordering::Relaxed);
    }

    #[inline(never)]
    fn baseline<R>(body: impl FnOnce() -> R) -> R {
        if LEVEL.load(Ordering::Relaxed) == UNKNOWN {
            detect();
            return dispatch(body);
        }
        body()
    }

    #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2")]
    fn avx2<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,avx512f,avx512bw,avx512dq,avx512vl")]
    fn avx512<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}
