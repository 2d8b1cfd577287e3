//! Published data, found through `SOIL_PQ_DATA`. Each test prints its figures.

use soil_pq::io::{CsvReader, Stack};
use soil_pq::ndarray::{Array2, Axis};
use soil_pq::soil::predict::{
    Balance, Evaluation, Part, Predictor, PredictorBuilder, Target, Task,
};
use soil_pq::soil::{Cube, Preset, Raster, Recipe, Survey};

use crate::{class_scores, plain};

fn path(name: &str) -> String {
    format!("{}/{name}", std::env::var("SOIL_PQ_DATA").expect("SOIL_PQ_DATA names the data folder"))
}

fn rasters(layers: &str, labels: &str) -> (Cube, Target) {
    let cube = Stack::builder().open(&[path(layers)]).unwrap().load().unwrap();
    let labels = Raster::read_classes(path(labels), cube.grid()).unwrap();
    (cube, Target::raster(&labels, Task::Classes).unwrap())
}

fn part(is_test: bool) -> Part {
    if is_test { Part::Test } else { Part::Training }
}

fn accuracy(title: &str, evaluation: &Evaluation) -> f64 {
    let position = class_scores(evaluation.baseline.as_ref().unwrap()).accuracy;
    println!("{title}: {:.4?}, position alone {position:.4}", evaluation.scores.metrics());
    class_scores(&evaluation.scores).accuracy
}

fn assert_confidence_pays(evaluation: &Evaluation) {
    let scores =
        [0.0, 0.5, 0.7, 0.9].map(|least| class_scores(&evaluation.scores_at(least)).clone());
    println!(
        "answered and right: {:.3?}",
        scores.each_ref().map(|at| (at.answered, at.answered_accuracy))
    );
    assert!(scores.is_sorted_by(|a, b| a.answered_accuracy < b.answered_accuracy));
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn soil_groups_of_the_world() {
    let (cube, target) = rasters("world", "world-classes/fao_groups.tif");
    let run = |builder: PredictorBuilder<'_>| {
        let place = |cell| cube.grid().place(cell);
        let is_odd =
            |cell| ((place(cell).x / 5.0).floor() + (place(cell).y / 5.0).floor()) % 2.0 != 0.0;
        builder.every(50).split(|cell| part(is_odd(cell))).train(&cube, &target).unwrap().1
    };
    let unweighted = run(plain(Preset::Soil));
    assert_eq!((unweighted.training_rows, unweighted.test_rows), (19_576, 19_496));
    assert!((accuracy("world, plain", &unweighted) - 0.5542).abs() < 0.002);
    assert!(
        (accuracy("world, by distance", &run(plain(Preset::Soil).power(1))) - 0.5716).abs() < 0.002
    );
    let defaults = run(Predictor::builder());
    assert!(accuracy("world, defaults", &defaults) >= 0.635);
    assert_confidence_pays(&defaults);
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn land_cover_from_landsat() {
    let (cube, target) =
        rasters("landsat/landsat_multiband.tif", "landsat/landsat96_labelled_pixels.tif");
    let run = |builder: PredictorBuilder<'_>| {
        let width = cube.grid().width;
        let builder =
            builder.split(move |cell| part((cell / width / 64 + cell % width / 64) % 2 == 1));
        builder.train(&cube, &target).unwrap().1
    };
    assert!((accuracy("landsat, plain", &run(plain(Preset::Standard))) - 0.6301).abs() < 0.002);
    let windows = run(plain(Preset::Standard).windows([3, 7]));
    assert!((accuracy("landsat, windows", &windows) - 0.7039).abs() < 0.002);
    assert_eq!(windows.unseen, ["2"]);
    let standard = || Predictor::builder().recipe(Recipe::builder().preset(Preset::Standard));
    assert_confidence_pays(&run(standard()));
    accuracy("landsat, recipe soil", &run(Predictor::builder()));
    accuracy("landsat, windows 3 and 7", &run(standard().windows([3, 7])));
    let defaults = [0, 1, 2, 3, 4]
        .map(|seed| accuracy(&format!("landsat, seed {seed}"), &run(standard().seed(seed))));
    assert!(defaults[0] >= 0.718);
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn balancing_finds_rhyolite() {
    let reader =
        CsvReader::builder().columns("SiO2 TiO2 Al2O3 FeOT MgO CaO Na2O K2O P2O5".split(' '));
    let table = reader.read(path("sarig/SARIG_predicted_lith_validated_data.csv")).unwrap();
    let rocks = table.text("LITHOLOGY_NAME").unwrap().iter();
    let target =
        Target::classes(rocks.map(|rock| if rock == "Rhyolite" { "yes" } else { "no" })).unwrap();
    let pooled_f1 = |builder: PredictorBuilder<'_>| {
        let confusion = (0..5).fold(Array2::<usize>::zeros((2, 3)), |sum, fold| {
            let builder = builder.clone().split(move |row| part(row / 200 % 5 == fold));
            sum + &class_scores(&builder.train(&table, &target).unwrap().1.scores).confusion
        });
        2.0 * confusion[[1, 1]] as f64 / (confusion.row(1).sum() + confusion.column(1).sum()) as f64
    };
    assert!((pooled_f1(plain(Preset::Geochem)) - 0.1645).abs() < 0.002);
    let ways = [Balance::Oversample, Balance::Smote, Balance::Copula, Balance::Undersample];
    let scores = ways.map(|balance| pooled_f1(plain(Preset::Geochem).balance(balance)));
    println!("rhyolite under {ways:?}: {scores:.4?}");
    assert!(scores[0] >= 0.31);
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn synthetic_usgs_assays_are_reportable() {
    let table = CsvReader::builder().read(path("usgs/Top5_soil.csv")).unwrap();
    let prepared = Recipe::builder().preset(Preset::Geochem).prepare(&table).unwrap();
    let rows: Vec<_> = prepared.numbers().map(|row| row as usize).collect();
    let columns: Vec<_> =
        prepared.recipe().names().iter().map(|name| table.column(name).unwrap()).collect();
    let values = table.values().select(Axis(0), &rows).select(Axis(1), &columns);
    let cover = table.text("LandCover1").unwrap();
    let classes: Vec<_> =
        rows.iter().map(|&row| u32::from(cover.get(row) == "Developed")).collect();
    for (balance, seed) in
        [(Balance::Smote, 1), (Balance::Smote, 2), (Balance::Copula, 1), (Balance::Copula, 2)]
    {
        let balanced = balance.apply(values.view(), &classes, seed).unwrap().0;
        assert!(balanced.nrows() > rows.len() + 1000);
        for (synthetic, &column) in balanced.columns().into_iter().zip(&columns) {
            let (limit, step) =
                (table.assay(column).unwrap().limit.unwrap_or(0.0), table.step(column).unwrap());
            let is_on_step =
                |value: f32| ((f64::from(value) / step).round() * step) as f32 == value;
            let odd =
                synthetic.iter().find(|&&x| x != limit / 2.0 && !(x >= limit && is_on_step(x)));
            assert_eq!(odd, None, "{}", table.names()[column]);
        }
    }
}
