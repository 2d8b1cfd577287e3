//! Opens a raster and reads its first chunk.

#![no_main]

use soil_pq::Error;
use soil_pq::io::Stack;
use soil_pq::soil::Survey;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = soil_pq_fuzz::file_of(bytes, ".tif");
    let _ = Stack::builder()
        .open([file.path()])
        .and_then(|stack| stack.read(&mut |_| Err(Error::Cancelled)));
});
