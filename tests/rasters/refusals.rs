use std::fs;

use soil_pq::io::{GeoTiffWriter, Stack};
use soil_pq::soil::{Crs, Grid, Raster};

use crate::{Folder, grid};

#[test]
fn layers_that_do_not_belong_together_are_named() {
    let (folder, here) = (Folder::new(), grid(2, 2, 0.0, 2.0, 1.0));
    assert!(folder.refusal(Stack::builder()).contains("holds no .tif"));
    folder.layer("a.tif", &here, |_, _| 1.0);
    assert!(folder.refusal(Stack::builder().columns(["clay"])).contains("choose from a"));
    assert!(folder.refusal(Stack::builder().coarsen(0)).contains("1 or more"));

    folder.layer(
        "b.tif",
        &Grid { crs: Crs::projected(Some(3035), 1.0), ..here.clone() },
        |_, _| 1.0,
    );
    assert_eq!(
        folder.refusal(Stack::builder()),
        "layer b is in EPSG:3035, and a in EPSG:4326; reproject it with `gdalwarp -t_srs EPSG:4326 IN OUT.tif`"
    );
    folder.layer("b.tif", &grid(2, 2, 2.0, 2.0, 1.0), |_, _| 1.0);
    assert!(folder.refusal(Stack::builder()).starts_with("layer b has no area in common"));
    folder.layer("b.tiff", &here, |_, _| 1.0);
    assert!(folder.refusal(Stack::builder()).contains("b appears twice"));
}

#[test]
fn class_codes_that_a_float_would_change_are_refused() {
    let (folder, grid) = (Folder::new(), grid(1, 1, 0.0, 1.0, 1.0));
    let path = folder.path("a.tif");
    GeoTiffWriter::builder().write(&path, &grid, |push| push(&[16_777_217u32])).unwrap();
    assert!(Raster::read_classes(path, &grid).unwrap_err().to_string().contains("renumber"));
}

#[test]
fn a_nodata_value_beside_the_file_is_not_overlooked() {
    let folder = Folder::new();
    folder.layer("a.tif", &grid(2, 2, 0.0, 2.0, 1.0), |_, _| -9999.0);
    let sidecar =
        |band| fs::write(folder.path("a.tif.aux.xml"), format!("<PAMDataset>{band}</PAMDataset>"));
    sidecar("<Histograms/>").unwrap();
    assert_eq!(folder.load(Stack::builder()).values()[[0, 0]], -9999.0);
    sidecar("<NoDataValue>-9.999E+03</NoDataValue>").unwrap();
    assert!(folder.refusal(Stack::builder()).contains(".aux.xml"));
}

#[test]
fn a_cut_or_altered_file_never_panics() {
    let folder = Folder::new();
    let path = folder.layer("a.tif", &grid(5, 3, 0.0, 3.0, 1.0), |x, y| (x * y) as f32);
    let (whole, values) = (fs::read(&path).unwrap(), Raster::read_geotiff(&path).unwrap());
    for at in 0..whole.len() {
        fs::write(&path, &whole[..at]).unwrap();
        if let Ok(cut) = Raster::read_geotiff(&path) {
            assert_eq!((cut.grid(), cut.values()), (values.grid(), values.values()));
        }
        for flip in [0x01, 0x04, 0x80] {
            let mut altered = whole.clone();
            altered[at] ^= flip;
            fs::write(&path, altered).unwrap();
            if let Err(error) = Raster::read_geotiff(&path) {
                assert_eq!(error.to_string().lines().count(), 1);
            }
        }
    }
}

#[test]
fn a_line_of_too_many_values_is_refused_before_it_is_allocated() {
    let folder = tempfile::tempdir().unwrap();
    let source = Folder::new();
    let first = source.layer("a.tif", &grid(1 << 20, 1, 0.0, 2.0, 1e-4), |_, _| 1.0);
    for copy in 0..65 {
        fs::copy(&first, folder.path().join(format!("{copy}.tif"))).unwrap();
    }
    let refusal = Stack::builder().open([folder.path()]).map(drop).unwrap_err().to_string();
    assert!(refusal.contains("values in one line of the stack"), "{refusal}");
}
