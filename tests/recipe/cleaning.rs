//! Which rows and columns go, and what the report says.

use soil_pq::Error;
use soil_pq::ndarray::Array2;
use soil_pq::soil::{
    Area, Crs, Cube, Grid, Loss, Place, Preset, Raster, Recipe, RecipeBuilder, Survey, Table,
};

use crate::{NAN, assert_close, table};

fn kept(recipe: RecipeBuilder<'_>, survey: &dyn Survey) -> Vec<u64> {
    recipe.prepare(survey).unwrap().numbers().collect()
}

fn placed(table: Table, xs: &[f64]) -> Table {
    table.with_places(xs.iter().map(|&x| Place::new(x, 0.5)).collect(), Crs::WGS84).unwrap()
}

fn strip(width: usize, crs: Crs) -> Grid {
    Grid { width, height: 1, origin: Place::new(0.0, 1.0), cell: [1.0; 2], crs }
}

#[test]
fn the_report_counts_each_row_under_its_first_fault() {
    let rows = [
        [NAN, -1.0, NAN],
        [f32::INFINITY, 1.0, NAN],
        [0.0, -1.0, NAN],
        [0.0, 1.0, NAN],
        [1.0, 0.0, NAN],
        [2.0, 2.0, NAN],
        [3.0, 3.0, NAN],
        [4.0, 4.0, NAN],
    ];
    let table = placed(table(["clay", "pH", "sand"], &rows), &[0., 1., 2., 3., 3., 5., 5., 7.]);
    let prepared = Recipe::builder().preset(Preset::Paper).prepare(&table).unwrap();
    assert_eq!(prepared.numbers().collect::<Vec<_>>(), [4, 5, 7]);
    assert_eq!(prepared.report().lost(Loss::Repeated), 1);
    let expected = "features (2): clay, pH\n\
        pH, not logged (1): pH\n\
        empty, set aside (1): sand\n\
        dropped 1 row with a missing value (clay)\n\
        dropped 1 row with a value beyond ±1e15 (clay)\n\
        dropped 1 row with a negative value (pH)\n\
        dropped 1 row with a zero under a logarithm (clay)\n\
        dropped 1 row at a repeated place\n\
        kept 3 of 8 rows";
    assert_eq!(prepared.report().to_string(), expected);
}

#[test]
fn repeated_places_stay_unless_asked() {
    let table = placed(table(["a"], &[[1.0]; 5]), &[0.0, -0.0, 0.0, f64::NAN, f64::NAN]);
    assert_eq!(kept(Recipe::builder(), &table), [0, 1, 2, 3, 4]);
    assert_eq!(kept(Recipe::builder().drop_repeats(true), &table), [0, 3, 4]);
}

#[test]
fn losing_over_half_names_the_columns() {
    let table = table(["a", "b", "c"], &[[1.0, NAN, 1.0], [2.0, NAN, 2.0], [3.0, 3.0, 3.0]]);
    let error = Recipe::builder().prepare(&table).unwrap_err();
    assert!(matches!(error, Error::RowsLost { rows: 3, kept: 1, columns } if columns == ["b"]));
    assert_eq!(kept(Recipe::builder().without(["B"]), &table), [0, 1, 2]);
    assert_eq!(kept(Recipe::builder().max_loss(0.7), &table), [2]);
}

#[test]
fn the_sea_is_no_loss() {
    let cells = vec![[NAN, NAN], [NAN, 1.0], [NAN, 1.0], [NAN, NAN], [2.0, 1.0]];
    let cube = Cube::new(strip(5, Crs::WGS84), ["clay", "rain"], Array2::from(cells)).unwrap();
    let report = Recipe::builder().prepare(&cube).unwrap().report().clone();
    assert_eq!((report.rows, report.kept), (3, 1));
}

#[test]
fn masks_keep_the_land() {
    let bare = table(["a"], &[[1.0]; 5]);
    let table = placed(bare.clone(), &[0.5, 1.5, 2.5, 9.0, f64::NAN]);
    let land = Raster::new(strip(3, Crs::WGS84), vec![0.0, 1.0, NAN]).unwrap();
    assert_eq!(kept(Recipe::builder().mask(&land), &table), [1]);
    let area = Area::rectangle(2.0, 0.0, 10.0, 1.0).unwrap();
    assert_eq!(kept(Recipe::builder().within(&area), &table), [2, 3]);

    let projected = Raster::new(strip(1, Crs::projected(None, 1.0)), vec![1.0]).unwrap();
    for (recipe, table, cause) in [
        (Recipe::builder().mask(&land).within(&area), &table, "leaves no rows"),
        (Recipe::builder().mask(&projected), &table, "another coordinate system"),
        (Recipe::builder().within(&area), &bare, "needs rows with coordinates"),
    ] {
        assert!(recipe.prepare(table).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn degenerate_tables_work_or_say_why_not() {
    let scores = |rows: &[[f32; 2]]| {
        let table = table(["a", "b"], rows);
        let prepared = Recipe::builder().preset(Preset::Standard).prepare(&table)?;
        Ok::<_, Error>(prepared.collect()?.values.into_iter().collect::<Vec<_>>())
    };
    assert_eq!(scores(&[[0.1, 7.0]]).unwrap(), [0.0; 2]);
    assert_eq!(scores(&[[0.1, 7.0]; 1500]).unwrap(), [0.0; 3000]);
    assert_close(&scores(&[[16e6, 1e-9], [16e6 + 1.0, 2e-9]]).unwrap(), &[-1.0, -1.0, 1.0, 1.0]);
    assert!(matches!(scores(&[]), Err(Error::NoRows)));
    assert!(matches!(scores(&[[NAN, NAN]]), Err(Error::RowsLost { kept: 0, .. })));

    let single = table(["Cu"], &[[1.0]]);
    let error = Recipe::builder().preset(Preset::Geochem).prepare(&single).unwrap_err();
    assert!(error.to_string().contains("Cu is alone"));
    let cancelled = Recipe::builder().cancel(|| true).prepare(&single);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
}

#[test]
fn ph_is_known_by_name_unless_named() {
    let names = ["Soil pH", "PHIHOX_M_sl3", "PhCaCL_5min", "phh2o_0-5cm", "Phosphorus", "acidity"];
    let table = table(names, &[[1.0; 6]]);
    let ph = |recipe: RecipeBuilder<'_>| recipe.prepare(&table).unwrap().report().ph.clone();
    assert_eq!(ph(Recipe::builder()), names[..4]);
    assert_eq!(ph(Recipe::builder().ph(["Acidity"])), ["acidity"]);
}
