//! Reads a table and prepares its rows.

#![no_main]

use soil_pq::io::CsvReader;
use soil_pq::soil::{Preset, Recipe};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(table) = CsvReader::builder().parse(bytes) else { return };
    for preset in [Preset::Standard, Preset::Soil, Preset::Paper, Preset::Geochem] {
        if let Ok(rows) =
            Recipe::builder().preset(preset).prepare(&table).and_then(|rows| rows.collect())
        {
            assert!(rows.values.iter().all(|value| value.is_finite()));
        }
    }
});
