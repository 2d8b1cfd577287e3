use soil_pq::io::Stack;
use soil_pq::soil::{Crs, Grid, Raster, Survey};

use crate::{Folder, check, grid, known};

#[test]
fn shifted_layers_meet_on_their_common_area() {
    let folder = Folder::new();
    folder.layer("a.tif", &grid(6, 5, 10.0, 50.0, 1.0), |x, y| (10 * y + x) as f32);
    folder.layer("b.TIFF", &grid(6, 5, 14.0, 53.0, 0.999_999_9), |x, y| (10 * y + x) as f32);
    std::fs::write(folder.path("._a.tif"), "a resource fork").unwrap();
    let cube = folder.load(Stack::builder());
    assert_eq!(cube.names(), ["a", "b"]);
    assert_eq!(cube.grid(), &grid(2, 2, 14.0, 50.0, 1.0));
    assert_eq!(cube.values().as_slice().unwrap(), [4.0, 30.0, 5.0, 31.0, 14.0, 40.0, 15.0, 41.0]);

    let alone = folder.load(Stack::builder().columns(["A"]));
    assert_eq!(alone.grid().len(), 30);
}

#[test]
fn coarse_cells_take_the_mean_of_values_and_the_majority_of_classes() {
    let (folder, nan) = (Folder::new(), f32::NAN);
    let cells = [[1.0, 7.0, nan, nan, 3.0], [7.0, 5.0, nan, nan, 9.0], [2.0, nan, 4.0, 8.0, 6.0]];
    for name in ["class.tif", "value.tif"] {
        folder.layer(name, &grid(5, 3, 0.0, 3.0, 1.0), |x, y| cells[y][x]);
    }
    let cube = folder.load(Stack::builder().classes(["class"]).coarsen(2));
    assert_eq!(cube.grid(), &grid(3, 2, 0.0, 3.0, 2.0));
    assert_eq!(known(cube.values().column(0)), known(&[7.0, nan, 3.0, 2.0, 4.0, 6.0]));
    assert_eq!(known(cube.values().column(1)), known(&[5.0, nan, 6.0, 2.0, 6.0, 6.0]));
}

#[test]
fn means_equal_those_of_a_fine_mesh() {
    // All lengths are in twelfths of a degree, so the mesh gives each overlap exactly.
    fn property(cells: (u8, u8), corner: (u8, u8)) -> bool {
        let (own, other) = (usize::from(cells.0 % 9 + 1), usize::from(cells.1 % 9 + 1));
        let (west, north) = (usize::from(corner.0 % 5), usize::from(corner.1 % 5));
        let value = |x: usize, y: usize| ((x * 7 + y * 13) % 11) as f32;
        let degrees = |length: usize| length as f64 / 12.0;
        let folder = Folder::new();
        let path = folder.layer("a.tif", &grid(9, 9, 0.0, 0.0, degrees(own)), value);
        let onto = grid(5, 4, degrees(west), -degrees(north), degrees(other));
        let raster = Raster::read_values(path, &onto).unwrap();
        raster.values().iter().enumerate().all(|(cell, &found)| {
            let mesh = (0..other * other).map(|at| {
                (
                    (west + cell % 5 * other + at % other) / own,
                    (north + cell / 5 * other + at / other) / own,
                )
            });
            let under: Vec<f32> =
                mesh.filter(|&(x, y)| x < 9 && y < 9).map(|(x, y)| value(x, y)).collect();
            let mean = under.iter().sum::<f32>() / under.len() as f32;
            (found - mean).abs() < 1e-4 || (found.is_nan() && under.is_empty())
        })
    }
    check(property as fn(_, _) -> bool);
}

#[test]
fn longitudes_from_0_to_360_meet_those_from_minus_180() {
    let folder = Folder::new();
    folder.layer("a.tif", &grid(4, 1, -180.0, 45.0, 90.0), |x, _| x as f32);
    folder.layer("b.tif", &grid(8, 2, 0.0, 45.0, 45.0), |x, _| x as f32);
    assert_eq!(folder.load(Stack::builder()).values().column(1).to_vec(), [4.5, 6.5, 0.5, 2.5]);
}

#[test]
fn a_layer_without_a_code_is_taken_only_if_its_cells_coincide() {
    let folder = Folder::new();
    let plane =
        |epsg, west| Grid { crs: Crs::projected(epsg, 1.0), ..grid(4, 4, west, 9000.0, 30.0) };
    folder.layer("bare.tif", &plane(None, 5030.0), |_, _| 1.0);
    folder.layer("coded.tif", &plane(Some(32632), 5000.0), |_, _| 2.0);
    let stack = Stack::builder().open([&folder.0]).unwrap();
    assert_eq!((stack.grid().crs.epsg(), stack.grid().width), (Some(32632), 3));
    assert!(stack.notes()[0].starts_with("bare: no EPSG code"), "{:?}", stack.notes());

    folder.layer("bare.tif", &plane(None, 5010.0), |_, _| 1.0);
    assert!(folder.refusal(Stack::builder()).contains("gdalwarp -t_srs EPSG:32632"));
}

#[test]
fn a_large_stack_streams_in_whole_lines_at_any_thread_count() {
    let folder = Folder::new();
    folder.layer("a.tif", &grid(1100, 1000, 0.0, 10.0, 0.01), |x, y| (y * 1100 + x) as f32);
    folder.layer("b.tif", &grid(1100, 1000, 0.0, 10.0, 0.01), |_, y| y as f32);
    let stack = Stack::builder().nodata(3.0).open([&folder.0]).unwrap();
    let chunks = |threads| {
        let (mut seen, mut sizes) = (0, Vec::new());
        let read = || {
            stack.read(&mut |chunk| {
                for row in chunk.rows() {
                    let expected =
                        [seen, seen / 1100].map(|n| if n == 3 { f32::NAN } else { n as f32 });
                    assert_eq!([row[0], row[1]].map(f32::to_bits), expected.map(f32::to_bits));
                    seen += 1;
                }
                sizes.push(chunk.nrows());
                Ok(())
            })
        };
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(read)
            .unwrap();
        sizes
    };
    let sizes = chunks(1);
    assert!(sizes.len() > 2 && sizes.iter().all(|cells| cells % 1100 == 0));
    assert_eq!((sizes.iter().sum::<usize>(), &sizes), (1_100_000, &chunks(3)));
}
