//! Published rasters, whose reference counts were taken with rasterio and NumPy.

use std::path::PathBuf;

use soil_pq::io::Stack;
use soil_pq::soil::{Preset, Raster, Recipe, Survey};

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SOIL_PQ_DATA").expect("SOIL_PQ_DATA is set")).join(name)
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn the_four_stacks_keep_their_reference_counts() {
    for (folders, counts) in [
        (&["alps"][..], [892_552, 892_552, 874_794]),
        (&["alps", "alps-shifted"], [857_542, 857_542, 798_678]),
        (&["tanzania"], [897_615, 897_615, 897_557]),
        (&["world"], [2_042_960, 1_991_258, 1_950_009]),
    ] {
        let stack = Stack::builder().open(folders.iter().map(|name| data(name))).unwrap();
        let kept = |preset| Recipe::builder().preset(preset).prepare(&stack).unwrap().len();
        assert_eq!([Preset::Standard, Preset::Soil, Preset::Paper].map(kept), counts);
    }
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn labels_without_a_code_lie_on_their_bands() {
    let stack = Stack::builder().open([data("landsat")]).unwrap();
    assert_eq!((stack.names().len(), stack.grid().crs.epsg()), (7, Some(3358)));
    assert!(stack.notes()[0].starts_with("landsat96_labelled_pixels, landsat_multiband: no EPSG"));

    let bands = Stack::builder().open([data("landsat/landsat_multiband.tif")]).unwrap();
    let labels = Raster::read_classes(data("landsat/landsat96_labelled_pixels.tif"), bands.grid());
    assert_eq!(labels.unwrap().values().iter().filter(|label| !label.is_nan()).count(), 2872);
}

#[test]
#[ignore = "needs SOIL_PQ_DATA"]
fn a_class_map_with_its_own_origin_lies_on_the_world() {
    let (world, path) =
        (Stack::builder().open([data("world")]).unwrap(), data("world-classes/fao_groups.tif"));
    let laid = Raster::read_classes(&path, world.grid()).unwrap();
    let own = Raster::read_geotiff(&path).unwrap();
    let places = (0..world.grid().len()).map(|cell| world.grid().place(cell));
    assert!(places.into_iter().all(|place| laid.at(place) == own.at(place)));
    assert_eq!(laid.values().iter().copied().reduce(f32::min), Some(b'A'.into()));
}
