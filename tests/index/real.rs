//! Recall on real soil. `SOIL_PQ_DATA` names the folder that holds `alps` and `world`.

#![cfg(feature = "geotiff")]

use soil_pq::Index;
use soil_pq::io::Stack;
use soil_pq::ndarray::{Array2, Axis};
use soil_pq::soil::{Preset, Recipe};

use crate::recall::assert_promise;
use crate::support::*;

fn standardised(name: &str) -> Array2<f32> {
    let data = std::env::var_os("SOIL_PQ_DATA").expect("SOIL_PQ_DATA names the data folder");
    let stack = Stack::builder().open([std::path::Path::new(&data).join(name)]).unwrap();
    Recipe::builder().preset(Preset::Standard).prepare(&stack).unwrap().collect().unwrap().values
}

/// An index without the `hidden` rows, its rows, and 3,000 of those hidden.
fn held_out(
    rows: &Array2<f32>,
    hidden: impl Fn(usize) -> bool,
) -> (Index, Array2<f32>, Array2<f32>) {
    let (queries, base): (Vec<usize>, Vec<usize>) = (0..rows.nrows()).partition(|&row| hidden(row));
    let queries: Vec<usize> = queries.iter().copied().step_by(queries.len() / 3000).collect();
    let base = rows.select(Axis(0), &base);
    (Index::builder().build(base.view()).unwrap(), base, rows.select(Axis(0), &queries))
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn recall_is_as_promised_on_held_out_rows_and_nearly_so_on_a_missing_band() {
    for name in ["alps", "world"] {
        let rows = standardised(name);
        let (index, base, queries) = held_out(&rows, |row| row % 199 == 0);
        for query in slices(&queries).take(5) {
            assert_close(
                &index.search(100).exact().run(query).unwrap(),
                &brute_force(&base, query, 100),
                1e-5,
            );
        }
        assert_promise(&index, queries.view(), 0.01, |search| search);
        let few = queries.slice(soil_pq::ndarray::s![..;5, ..]);
        assert_promise(&index, few, 0.01, |search| search.filter(|id| id % 300 == 0));

        // Rows run from north to south, so a run of them is a band of latitude.
        let (index, _, queries) = held_out(&rows, |row| row * 8 / rows.nrows() == 5);
        assert_promise(&index, queries.view(), 0.03, |search| search);
    }
}
