//! Reads `.fvecs` and `.npy` files.

#![no_main]

use soil_pq::io::{read_fvecs, read_npy};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = soil_pq_fuzz::file_of(bytes, "");
    for rows in [read_fvecs(file.path()), read_npy(file.path())].into_iter().flatten() {
        assert!(4 * rows.len() <= bytes.len());
    }
});
