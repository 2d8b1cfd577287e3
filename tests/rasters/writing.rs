use soil_pq::Error;
use soil_pq::io::{GeoTiffWriter, Stack};
use soil_pq::soil::{Crs, Grid, Raster, Survey};

use crate::{Folder, grid, known};

#[test]
fn bands_come_back_by_name_however_they_were_pushed() {
    let folder = Folder::new();
    let grid =
        Grid { crs: Crs::projected(Some(2264), 1200.0 / 3937.0), ..grid(700, 900, 2e6, 7e5, 90.0) };
    let names = ["Corg <2 mm & \"fine\"", "Tiefe µm"];
    let samples: Vec<i32> = (0..2 * grid.len() as i32).collect();
    let writer = GeoTiffWriter::builder().bands(names).nodata(5.0);
    writer
        .write(folder.path("a.tif"), &grid, |push| samples.chunks(99_991).try_for_each(push))
        .unwrap();

    let cube = folder.load(Stack::builder());
    assert_eq!((cube.grid(), cube.names()), (&grid, &names.map(String::from)[..]));
    assert!(
        known(cube.values()).into_iter().eq(samples.iter().map(|&n| (n != 5).then_some(n as f32)))
    );
    let swapped = folder.load(Stack::builder().columns(["tiefe*", "corg*"]));
    assert_eq!(swapped.values().row(0).to_vec(), [1.0, 0.0]);
}

#[test]
fn a_palette_file_gives_its_indices() {
    let (folder, grid) = (Folder::new(), grid(3, 1, 0.0, 1.0, 1.0));
    let writer = GeoTiffWriter::builder().palette(&[[0; 3], [255, 0, 0], [0, 99, 0]]).nodata(0.0);
    writer.write::<u8>(folder.path("a.tif"), &grid, |push| push(&[2, 0, 1])).unwrap();
    let classes = Raster::read_classes(folder.path("a.tif"), &grid).unwrap();
    assert_eq!(known(classes.values()), [Some(2.0), None, Some(1.0)]);
    assert!(writer.write::<f32>(folder.path("a.tif"), &grid, |push| push(&[0.0; 3])).is_err());
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let (folder, grid) = (Folder::new(), grid(2, 1, 0.0, 1.0, 1.0));
    let path = folder.layer("a.tif", &grid, |_, _| 7.0);
    for samples in [&[1u8][..], &[1, 2, 3]] {
        let written = GeoTiffWriter::builder().write(&path, &grid, |push| push(samples));
        assert!(matches!(written, Err(Error::Length { expected: 2, .. })));
    }
    assert_eq!(Raster::read_geotiff(path).unwrap().values(), [7.0; 2]);
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 1);
}
