//! Rasters in and out.

use soil_pq::ndarray::Array2;
use soil_pq::soil::predict::{Predictor, Target, Task};
use soil_pq::soil::{Crs, Cube, Grid, Place, Raster};

use crate::{class_scores, uniform};

const CODES: [f32; 3] = [-3.0, 0.0, 40_001.0];

/// Stripes of three classes under noise that only window means see through. Some cells are sea.
fn stripes(cell: f64) -> (Cube, Raster) {
    let (origin, crs) = (Place::new(0.0, 0.0), Crs::projected(None, 1.0));
    let grid = Grid { width: 90, height: 50, origin, cell: [cell; 2], crs };
    let (class, noise) = (|cell: usize| cell % 90 / 15 % 3, uniform(1, grid.len(), 1));
    let value = |(cell, _)| {
        if cell % 41 == 0 { f32::NAN } else { class(cell) as f32 + 4.0 * noise[[cell, 0]] }
    };
    let cube = Cube::new(grid.clone(), ["band"], Array2::from_shape_fn((grid.len(), 1), value));
    let code = |cell| if cell % 2 == 0 { CODES[class(cell)] } else { f32::NAN };
    (cube.unwrap(), Raster::new(grid.clone(), (0..grid.len()).map(code).collect()).unwrap())
}

#[test]
fn windows_add_context_and_codes_come_back() {
    let (cube, labels) = stripes(30.0);
    let target = Target::raster(&labels, Task::Classes).unwrap();
    let (predictor, evaluation) = Predictor::builder().train(&cube, &target).unwrap();
    let bare = Predictor::builder().windows([]).train(&cube, &target).unwrap().1;
    assert!(class_scores(&evaluation.scores).accuracy > class_scores(&bare.scores).accuracy + 0.2);

    let predictions = predictor.predict().run(&cube).unwrap();
    assert_eq!(predictions.len(), 4500);
    assert!((0..4500).all(|cell| predictions[cell].confidence.is_none() == (cell % 41 == 0)));
    let is_right = |cell: &usize| predictions[*cell].value == Some(CODES[cell % 90 / 15 % 3]);
    assert!((1..4500).step_by(2).filter(is_right).count() > 1700);

    let (coarser, other_labels) = stripes(250.0);
    assert!(
        predictor
            .predict()
            .run(&coarser)
            .unwrap_err()
            .to_string()
            .contains("learned on cells 30 wide")
    );
    let misplaced =
        Predictor::builder().train(&cube, &Target::raster(&other_labels, Task::Classes).unwrap());
    assert!(misplaced.unwrap_err().to_string().contains("not on the survey's grid"));
}

#[cfg(feature = "geotiff")]
#[test]
fn the_geotiff_holds_predictions_and_confidence() {
    let ((cube, labels), folder) = (stripes(30.0), tempfile::tempdir().unwrap());
    let target = Target::raster(&labels, Task::Classes).unwrap();
    let predictor = Predictor::builder().every(3).confidence(0.8).train(&cube, &target).unwrap().0;
    let path = folder.path().join("map.tif");
    predictor.predict().write_geotiff(&cube, &path).unwrap();

    let written = soil_pq::io::Stack::builder().open(&[path]).unwrap().load().unwrap();
    let predictions = predictor.predict().run(&cube).unwrap();
    let expected = predictions.iter().flat_map(|cell| [cell.value, cell.confidence]);
    assert!(written.values().iter().map(|&band| (!band.is_nan()).then_some(band)).eq(expected));
    assert!(predictions.iter().any(|cell| cell.value.is_none() && cell.confidence.is_some()));
}
