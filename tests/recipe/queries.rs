//! Composed recipes, queries, and the way back to original units.

use soil_pq::soil::{Preset, Recipe, RecipeBuilder, Scale, Table, Transform};

use crate::{NAN, assert_close, table};

fn textures() -> Table {
    let rows = [[10.0, 40.0, 0.0, 5.0], [30.0, 30.0, 3.0, 6.0], [80.0, 5.0, 15.0, 9.0]];
    table(["clay_top", "sand_top", "carbon", "pH"], &rows)
}

#[test]
fn columns_take_their_own_steps() {
    let table = textures();
    let recipe = Recipe::builder()
        .log_ratio(["*_top"])
        .scale(["*_top"], Scale::None)
        .weight(["*_top"], 2.0)
        .weight(["clay*"], 2.0)
        .transform(["carbon"], Transform::Identity)
        .scale(["carbon"], Scale::Sigmoid)
        .scale(["ph"], Scale::Range);
    let rows = recipe.prepare(&table).unwrap().collect().unwrap();
    let (ratio, score) = (2f32.ln(), -6.0 / 42f32.sqrt());
    let expected = [-2.0 * ratio, 2f32.sqrt() * ratio, 1.0 / (1.0 + (-score).exp()), 0.0];
    assert_close(&rows.values.row(0).to_vec(), &expected);
    assert_close(&rows.values.column(3).to_vec(), &[0.0, 0.25, 1.0]);
    assert_close(&rows.levels.row(0).to_vec(), &[20f32.ln()]);
}

#[test]
fn every_scale_maps_back_to_original_units() {
    let table = textures();
    for scale in [Scale::None, Scale::Standard, Scale::Range, Scale::Sigmoid] {
        let recipe = Recipe::builder().log_ratio(["*top"]).scale(["*"], scale).weight(["c*"], 3.0);
        let prepared = recipe.prepare(&table).unwrap();
        let rows = prepared.collect().unwrap();
        for (at, original) in table.values().rows().into_iter().enumerate() {
            let (row, levels) = (rows.values.row(at).to_vec(), rows.levels.row(at).to_vec());
            assert_close(&prepared.recipe().invert(&row, &levels).unwrap(), &original.to_vec());
        }
    }
}

#[test]
fn a_scaled_log_ratio_is_fitted_with_its_zeros_replaced() {
    let scores = |zero| {
        let table = table(["a", "b"], &[[zero, 1.0], [8.0, 2.0], [20.0, 9.0]]);
        Recipe::builder().log_ratio(["a", "b"]).prepare(&table).unwrap().collect().unwrap()
    };
    assert_eq!(scores(0.0), scores(4.0));
    assert_eq!(scores(-8.0), scores(4.0));
}

#[test]
fn a_partial_query_has_the_values_of_a_full_one() {
    let table = textures();
    let prepared = Recipe::builder().log_ratio(["*top"]).prepare(&table).unwrap();
    let full = prepared.recipe().transform(&[20.0, 50.0, 1.0, 7.0]).unwrap();
    let given = [("PH", 7.0), ("Sand top", 50.0), ("clay_top", 20.0)];
    let partial = prepared.recipe().transform_partial(&given).unwrap();
    assert_eq!((&partial[..2], partial[3]), (&full[..2], full[3]));
    assert!(partial[2].is_nan());
}

#[test]
fn a_bad_query_names_its_column() {
    let table = textures();
    let builder = Recipe::builder().preset(Preset::Paper).log_ratio(["*top"]);
    let recipe = builder.prepare(&table).unwrap().recipe().clone();
    for (sample, message) in [
        (&[("carbon", 0.0)][..], "column carbon is 0.0"),
        (&[("ph", -1.0)], "column pH is -1.0"),
        (&[("ph", NAN)], "column pH is NaN"),
        (&[("ph", 1.0), ("pH", 2.0)], "column pH is given twice"),
        (&[("clay top", 1.0)], "column sand_top is missing"),
        (&[("silt", 1.0)], "no column \"silt\""),
        (&[], "has no values"),
    ] {
        let error = recipe.transform_partial(sample).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(recipe.transform(&[1.0]).is_err() && recipe.invert(&[0.0; 4], &[]).is_err());
}

#[test]
fn a_recipe_finds_its_columns_in_another_survey() {
    let recipe =
        Recipe::builder().columns(["pH", "carbon"]).prepare(&textures()).unwrap().recipe().clone();
    let other = table(["CARBON", "depth", "ph"], &[[-1.0, 0.0, 7.0], [2.0, NAN, 8.0]]);
    let rows = recipe.apply(&other).unwrap().collect().unwrap();
    assert_eq!(rows.numbers, [1]);
    assert_eq!(rows.values.row(0).to_vec(), recipe.transform(&[8.0, 2.0]).unwrap());
}

#[test]
fn a_fitted_recipe_can_be_fitted_again() {
    let table = textures();
    let builder =
        Recipe::builder().log_ratio(["*top"]).log_ratio(["carbon", "pH"]).weight(["pH"], 2.0);
    let recipe = builder.prepare(&table).unwrap().recipe().clone();
    assert_eq!(RecipeBuilder::from(&recipe).prepare(&table).unwrap().recipe(), &recipe);
    let narrowed = RecipeBuilder::from(&recipe).columns(["*top"]).prepare(&table).unwrap();
    assert_eq!((narrowed.recipe().columns(), narrowed.recipe().groups()), (2, 1));
}
