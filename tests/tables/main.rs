//! The CSV reader, on tables as people save and type them.
#![cfg(feature = "csv")]

mod columns;
mod forms;
mod real;
mod refusals;

use soil_pq::io::CsvReader;
use soil_pq::soil::{Layout, Survey, Table};

#[track_caller]
fn parse(text: &str) -> Table {
    CsvReader::builder().parse(text.as_bytes()).unwrap()
}

/// Everything but the names and text of a table, in a form in which NaN equals NaN.
fn content(table: &Table) -> String {
    let places = match table.layout() {
        Layout::Points(places, _) => places,
        _ => &[],
    };
    let assays: Vec<_> = (0..table.names().len()).map(|column| table.assay(column)).collect();
    format!("{:?} {places:?} {assays:?}", table.values().iter().collect::<Vec<_>>())
}
