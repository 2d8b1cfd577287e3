//! The presets, written out in `f64`.

use quickcheck::{Gen, QuickCheck};
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use soil_pq::Source;
use soil_pq::ndarray::{Array2, Axis, ShapeBuilder};
use soil_pq::soil::{Preset, Recipe, Table};

use crate::{NAN, assert_close};

const PRESETS: [Preset; 4] = [Preset::Standard, Preset::Soil, Preset::Paper, Preset::Geochem];

/// Column 0 is pH. A few values are missing, negative or zero. Odd seeds are column-major.
fn survey(seed: u64, rows: usize, columns: usize) -> Table {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let values = Array2::from_shape_fn((rows, columns).set_f(seed % 2 == 1), |(row, column)| {
        let value = rng.random_range(0.5..9.0) * 10f32.powi(column as i32 % 7 - 3);
        [NAN, -value, 0.0]
            .get(rng.random_range(0..80))
            .copied()
            .filter(|_| row > 8)
            .unwrap_or(value)
    });
    let name = |column| if column == 0 { "pH".into() } else { format!("c{column}") };
    Table::new((0..columns).map(name), values).unwrap()
}

fn naive(table: &Table, preset: Preset) -> (Vec<usize>, Array2<f64>) {
    let usable = |(column, &value): (usize, &f32)| match preset {
        Preset::Standard => !value.is_nan(),
        Preset::Geochem if column > 0 => !value.is_nan(),
        Preset::Paper if column > 0 => value > 0.0,
        _ => value >= 0.0,
    };
    let kept = |&row: &usize| table.values().row(row).iter().enumerate().all(usable);
    let numbers: Vec<_> = (0..table.len()).filter(kept).collect();
    let mut rows = table.values().select(Axis(0), &numbers).mapv(f64::from);
    let mut logged = rows.view_mut().split_at(Axis(1), 1).1;
    match preset {
        Preset::Soil => logged.mapv_inplace(f64::ln_1p),
        Preset::Paper => logged.mapv_inplace(f64::ln),
        Preset::Geochem => {
            logged.mapv_inplace(|x| if x < 0.0 { -x / 2.0 } else { x });
            for mut column in logged.columns_mut() {
                let least = column.fold(f64::MAX, |low, &x| if x > 0.0 { low.min(x) } else { low });
                column.mapv_inplace(|x| if x == 0.0 { least / 2.0 } else { x }.ln());
            }
            logged -= &logged.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
            return (numbers, rows);
        }
        _ => {}
    }
    let scores = (&rows - rows.mean_axis(Axis(0)).unwrap()) / rows.std_axis(Axis(0), 0.0);
    (numbers, scores)
}

#[test]
fn presets_match_their_definitions() {
    fn property(seed: u64, rows: u16, columns: u8) {
        let table = survey(seed, 9 + usize::from(rows) % 5000, 3 + usize::from(columns) % 9);
        for preset in PRESETS {
            let prepared = Recipe::builder().preset(preset).prepare(&table).unwrap();
            let (rows, (numbers, expected)) = (prepared.collect().unwrap(), naive(&table, preset));
            assert!(rows.numbers.iter().map(|&row| row as usize).eq(numbers.iter().copied()));
            let expected: Vec<_> = expected.iter().map(|&value| value as f32).collect();
            assert_close(rows.values.as_slice().unwrap(), &expected);
            for (at, &number) in numbers.iter().enumerate().step_by(37) {
                let query = prepared.recipe().transform(&table.values().row(number).to_vec());
                assert_eq!(query.unwrap(), rows.values.row(at).to_vec());
            }
        }
    }
    let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(25);
    check.quickcheck(property as fn(u64, u16, u8));
}

#[test]
fn a_long_survey_streams_the_same_rows_at_any_thread_count() {
    let table = survey(2, 500_000, 5);
    let prepare = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Recipe::builder().prepare(&table).unwrap())
    };
    let (one, three) = (prepare(1), prepare(3));
    assert_eq!(one.recipe(), three.recipe());

    let (mut values, mut ids, mut chunks) = (Vec::<f32>::new(), Vec::<u64>::new(), 0);
    let streamed = three.read(&mut |chunk| {
        values.extend(chunk.rows);
        ids.extend(chunk.ids.unwrap());
        chunks += 1;
        Ok(())
    });
    let rows = one.collect().unwrap();
    assert!(streamed.is_ok() && chunks > 1);
    assert!(ids == rows.numbers && values == rows.values.as_slice().unwrap());
    assert_eq!(one.recipe().apply(&table).unwrap().collect().unwrap(), rows);
}
