//! Asking for memory before it is needed.

const CACHE_LINE: usize = 64;

/// Starts loading `len` bytes at `start` into the cache. Any address is harmless.
#[inline(always)]
pub fn prefetch(start: *const u8, len: usize) {
    let lines = (start.addr() % CACHE_LINE + len).div_ceil(CACHE_LINE);
    for line in 0..lines {
        prefetch_line(start.wrapping_add(line * CACHE_LINE));
    }
}

#[inline(always)]
fn prefetch_line(address: *const u8) {
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: a prefetch never faults, and changes nothing that a program can see.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    let _unused_elsewhere = address;
}
