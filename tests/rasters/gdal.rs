//! Both directions against GDAL's own programs.

use std::fs;
use std::process::Command;

use soil_pq::io::{GeoTiffWriter, Stack};
use soil_pq::soil::{Crs, Cube, Grid, Place, Raster, Survey};

use crate::{Folder, grid, known};

impl Folder {
    /// Runs a command here, and gives its output. `~` is a space within an argument.
    fn run(&self, command: &str) -> String {
        let mut words = command.split_whitespace();
        let program = words.next().unwrap();
        let output = Command::new(program)
            .args(words.map(|word| word.replace('~', " ")))
            .current_dir(&self.0)
            .output();
        let output = output.expect("GDAL's programs are installed");
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn open(&self, name: &str) -> soil_pq::Result<Cube> {
        Stack::builder().open([self.path(name)])?.load()
    }

    /// A file's samples as GDAL reads them, cell by cell.
    fn samples(&self, name: &str) -> Vec<f32> {
        self.run(&format!("gdal_translate -of ENVI -ot Float32 -co INTERLEAVE=BIP {name} raw.bin"));
        bytemuck::pod_collect_to_vec(&fs::read(self.path("raw.bin")).unwrap())
    }
}

/// A folder whose `in.tif` has four bands of 0 to 99, with 0 as nodata; and their values.
fn source() -> (Folder, Grid, Vec<Option<f32>>) {
    let (folder, grid) = (Folder::new(), grid(75, 53, 8.0, 47.0, 0.125));
    let sample = |at: usize| if at < 75 * 4 * 17 { 0 } else { (at * at / 7 % 100) as u8 };
    let samples: Vec<u8> = (0..grid.len() * 4).map(sample).collect();
    let writer = GeoTiffWriter::builder().bands(["a", "b", "c", "d"]).nodata(0.0);
    writer.write(folder.path("in.tif"), &grid, |push| push(&samples)).unwrap();
    (folder, grid, samples.iter().map(|&sample| (sample > 0).then_some(sample.into())).collect())
}

#[test]
#[ignore = "needs GDAL's programs"]
fn every_layout_that_gdal_writes_reads_the_same() {
    let (folder, grid, values) = source();
    let tiles = "-co TILED=YES -co BLOCKXSIZE=32 -co BLOCKYSIZE=16";
    let layouts = [
        String::new(),
        format!("{tiles} -co ENDIANNESS=BIG"),
        format!("{tiles} -co INTERLEAVE=BAND -co BIGTIFF=YES -co SPARSE_OK=YES"),
        "-co INTERLEAVE=BAND -co BLOCKYSIZE=7 -co BIGTIFF=YES -co ENDIANNESS=BIG".into(),
    ];
    let mut forms = vec![
        "-ot Float32 -co NBITS=16".to_owned(),
        "-co PHOTOMETRIC=RGB".into(),
        "-co PHOTOMETRIC=MINISWHITE".into(),
        "-mo AREA_OR_POINT=Point".into(),
    ];
    for (kind, compression, predictor) in [
        ("Byte", "PACKBITS", 1),
        ("Byte", "LZW", 2),
        ("Int16", "DEFLATE", 2),
        ("UInt16", "LZW", 1),
        ("Int32", "LZW", 2),
        ("UInt32", "NONE", 1),
        ("Int64", "DEFLATE", 1),
        ("Float32", "LZW", 3),
        ("Float32", "DEFLATE", 2),
        ("Float64", "DEFLATE", 3),
    ] {
        forms.push(format!("-ot {kind} -co COMPRESS={compression} -co PREDICTOR={predictor}"));
    }
    for options in layouts.iter().flat_map(|a| forms.iter().map(move |b| format!("{a} {b}"))) {
        if options.contains("ENDIANNESS=BIG") && options.contains("PREDICTOR=3") {
            continue; // GDAL 3.6 writes these wrongly, and cannot read them back itself.
        }
        folder.run(&format!("gdal_translate -co ALPHA=UNSPECIFIED {options} in.tif out.tif"));
        let cube = folder.open("out.tif").unwrap_or_else(|error| panic!("{options}: {error}"));
        assert!(cube.grid() == &grid && known(cube.values()) == values, "{options}");
    }
}

#[test]
#[ignore = "needs GDAL's programs"]
fn nodata_scales_overviews_and_orientation_are_honoured() {
    let (folder, grid, values) = source();
    let first: Vec<_> = values.iter().copied().step_by(4).collect();
    folder.run("gdal_translate -b 1 in.tif one.tif");
    for command in [
        "gdalwarp -ot Float32 -dstnodata nan",
        "gdalwarp -ot Float32 -dstnodata -3.4e38",
        "gdalwarp -ot Float32 -dstnodata -9999.9",
        "gdalwarp -dstalpha -dstnodata None",
        "gdalwarp -te 8 47 17.375 40.375 -ts 75 53",
        "gdal_translate -ot Int16 -scale 0 1 -8 -4 -a_scale 0.25 -a_offset 2 -a_nodata -8",
        "gdal_translate -of COG -co BLOCKSIZE=16",
    ] {
        let _ = fs::remove_file(folder.path("out.tif"));
        folder.run(&format!("{command} one.tif out.tif"));
        let cube = folder.open("out.tif").unwrap_or_else(|error| panic!("{command}: {error}"));
        assert!(cube.grid() == &grid && known(cube.values()) == first, "{command}");
    }
}

#[test]
#[ignore = "needs GDAL's programs"]
fn palettes_of_few_bits_give_their_indices() {
    let (folder, grid) = (Folder::new(), grid(37, 21, 8.0, 47.0, 0.125));
    for bits in [1, 2, 4, 8] {
        let classes: Vec<u8> =
            (0..grid.len()).map(|at| (at * at / 5 % (1 << bits)) as u8).collect();
        let writer = GeoTiffWriter::builder().palette(&[[200, 10, 30], [1, 2, 3]]);
        writer.write(folder.path("in.tif"), &grid, |push| push(&classes)).unwrap();
        assert!(folder.run("gdalinfo in.tif").contains("0: 200,10,30,255"));
        for layout in [
            "-co ENDIANNESS=BIG -co BIGTIFF=YES",
            "-co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16",
        ] {
            folder.run(&format!(
                "gdal_translate -co NBITS={bits} -co COMPRESS=LZW {layout} in.tif out.tif"
            ));
            let read = Raster::read_classes(folder.path("out.tif"), &grid).unwrap();
            assert!(
                read.values().iter().map(|&class| class as u8).eq(classes.clone()),
                "{bits} {layout}"
            );
        }
    }
}

#[test]
#[ignore = "needs GDAL's programs"]
fn each_refusal_gives_a_command_that_repairs_the_file() {
    for (options, cause) in [
        ("-co COMPRESS=ZSTD", "ZSTD compression"),
        ("-co COMPRESS=LERC", "LERC compression"),
        ("-ot UInt16 -co NBITS=12", "12-bit"),
        ("-co PROFILE=BASELINE", "no georeferencing"),
        ("-of VRT", "not a sound GeoTIFF"),
        ("-mask 1 -a_nodata none --config GDAL_TIFF_INTERNAL_MASK YES", "mask"),
    ] {
        let (folder, grid, values) = source();
        folder.run(&format!("gdal_translate -b 1 {options} in.tif odd.tif"));
        let message = folder.open("odd.tif").unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        folder.run(&message.split('`').nth(1).unwrap().replace(" IN ", " odd.tif "));
        let cube = folder.open("OUT.tif").unwrap();
        let first = values.into_iter().step_by(4);
        assert!(cube.grid() == &grid && first.eq(known(cube.values())), "{options}");
    }
}

#[test]
#[ignore = "needs GDAL's programs"]
fn means_equal_those_of_gdalwarp() {
    let (folder, ..) = source();
    folder.run("gdal_translate -b 2 in.tif one.tif");
    folder.run("gdalwarp -r average -ot Float32 -dstnodata nan -te 8.05 41 17.05 44 -tr 0.3 0.3 one.tif mean.tif");
    let theirs = Raster::read_geotiff(folder.path("mean.tif")).unwrap();
    let ours = Raster::read_values(folder.path("one.tif"), theirs.grid()).unwrap();
    assert!(ours.values().iter().zip(theirs.values()).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
#[ignore = "needs GDAL's programs"]
fn gdal_reads_the_grid_system_nodata_and_values_written() {
    let folder = Folder::new();
    let samples = [1.5, f32::NAN, -3.0, 4e20, 5.0, 6.0];
    for (crs, origin) in [
        (Crs::WGS84, Place::new(-93.5, 42.0)),
        (Crs::projected(Some(32632), 1.0), Place::new(5e5, 5e6)),
    ] {
        let grid = Grid { width: 3, height: 1, origin, cell: [0.25, 0.5], crs };
        let writer = GeoTiffWriter::builder().bands(["class", "a & µ"]);
        writer.write(folder.path("out.tif"), &grid, |push| push(&samples)).unwrap();
        let info = folder.run("gdalinfo out.tif");
        for line in [
            &format!("Origin = ({:.15},{:.15})", origin.x, origin.y),
            &format!("ID[\"EPSG\",{}]]", grid.crs.epsg().unwrap()),
            "Pixel Size = (0.250000000000000,-0.500000000000000)",
            "Size is 3, 1",
            "NoData Value=nan",
            "Description = a & µ",
        ] {
            assert!(info.contains(line), "{line} is not in {info}");
        }
        assert_eq!(known(&folder.samples("out.tif")), known(&samples));
    }
}

#[test]
#[ignore = "needs GDAL's programs"]
fn projected_systems_survive_a_round_trip_with_their_units() {
    let (folder, ..) = source();
    for (system, km) in [
        ("+proj=igh~+datum=WGS84", 1.0),
        ("+proj=laea~+lat_0=5~+lon_0=20~+datum=WGS84~+units=km", 1000.0),
        ("EPSG:2222", 0.3048),
    ] {
        folder.run(&format!(
            "gdal_translate -b 1 -a_srs {system} -mo AREA_OR_POINT=Point in.tif theirs.tif"
        ));
        let raster = Raster::read_geotiff(folder.path("theirs.tif")).unwrap();
        assert_eq!(raster.grid().crs.km(Place::new(0.0, 0.0), Place::new(0.0, 1000.0)), km);
        raster.write_geotiff(folder.path("ours.tif")).unwrap();
        let [theirs, ours] = ["theirs", "ours"].map(|name| {
            let info = folder.run(&format!("gdalinfo {name}.tif"));
            let origin = info.lines().find(|line| line.starts_with("Origin")).unwrap().to_owned();
            (origin, folder.run(&format!("gdalsrsinfo -o proj4 {name}.tif")))
        });
        assert_eq!(theirs, ours);
        assert_eq!(folder.open("ours.tif").unwrap().names(), ["ours"]);
    }
}
