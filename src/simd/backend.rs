//! Choosing a back end at run time.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::Lanes;
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};

/// A set of vector instructions. The best that the CPU has is chosen at run time.
///
/// ```
/// use soil_pq::Backend;
///
/// Backend::limit(Backend::Avx2);
/// assert!(Backend::current() <= Backend::Avx2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// What the compiler targets anyway: NEON on Arm, SSE2 on baseline x86-64.
    Portable,
    /// AVX2 with FMA and BMI2.
    Avx2,
    /// AVX-512 F, BW, DQ, VL and VBMI: from Ice Lake and Zen 4 on.
    Avx512,
}

/// The place in [`Backend::supported`] of the back end in use.
static CURRENT: LazyLock<AtomicU8> = LazyLock::new(|| AtomicU8::new(Backend::best() as u8));

impl Backend {
    const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    /// The back end in use.
    #[inline]
    pub fn current() -> Self {
        Self::ALL[usize::from(CURRENT.load(Relaxed))]
    }

    /// The back ends that this CPU can run, slowest first.
    pub fn supported() -> &'static [Self] {
        &Self::ALL[..=Self::best() as usize]
    }

    /// From now on the whole process uses the best supported back end up to `highest`.
    pub fn limit(highest: Self) {
        CURRENT.store(highest.min(Self::best()) as u8, Relaxed);
    }

    fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if Avx512::is_supported() {
            return Self::Avx512;
        } else if Avx2::is_supported() {
            return Self::Avx2;
        }
        Self::Portable
    }

    /// Runs `kernel` on this back end, which must be supported.
    #[cfg(test)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        assert!(self <= Self::best());
        // SAFETY: checked just above.
        unsafe { run_on(self, kernel) }
    }
}

/// Work that is written once for all back ends. `run` must be `#[inline(always)]`.
pub trait Kernel {
    type Output;

    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

/// Runs `kernel` on the current back end.
#[inline]
pub fn run<K: Kernel>(kernel: K) -> K::Output {
    // SAFETY: `CURRENT` never passes `Backend::best`.
    unsafe { run_on(Backend::current(), kernel) }
}

/// # Safety
/// The CPU must support `backend`.
#[inline]
unsafe fn run_on<K: Kernel>(backend: Backend, kernel: K) -> K::Output {
    #[inline(never)]
    fn portable<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(Portable)
    }

    match backend {
        // SAFETY: the caller's promise.
        #[cfg(target_arch = "x86_64")]
        Backend::Avx512 => unsafe { Avx512::run(kernel) },
        // SAFETY: the caller's promise.
        #[cfg(target_arch = "x86_64")]
        Backend::Avx2 => unsafe { Avx2::run(kernel) },
        _ => portable(kernel),
    }
}
