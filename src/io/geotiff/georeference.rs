//! The GeoTIFF tags that place an image on the map, read and written.

use std::io::{Seek, Write};
use std::sync::Arc;

use tiff::TiffResult;
use tiff::decoder::ifd::Value;
use tiff::encoder::{DirectoryEncoder, TiffKind};
use tiff::tags::Tag;

use super::decoder::Decoder;
use super::metadata::{text, write_text};
use crate::soil::{Crs, Definition, Grid, Place};

// Keys of the GeoKeyDirectory.
const MODEL: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_CODE: u16 = 2048;
const ANGULAR_UNIT: u16 = 2054;
const PROJECTED_CODE: u16 = 3072;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;

// Their values.
const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const PIXEL_IS_AREA: u16 = 1;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;

/// EPSG's codes for the metre, foot, US survey foot and kilometre, with their lengths in metres.
const LINEAR_UNITS: [(u16, f64); 4] =
    [(9001, 1.0), (9002, 0.3048), (9003, 1200.0 / 3937.0), (9036, 1000.0)];

/// The tags as a file has them.
pub struct Tags {
    size: (u32, u32),
    scale: Vec<f64>,
    tiepoint: Vec<f64>,
    matrix: Vec<f64>,
    definition: Definition,
}

/// What the tags mean.
#[derive(Clone, Debug)]
pub struct Georeference {
    pub grid: Grid,
    /// The file's first line is its southernmost.
    pub south_up: bool,
    /// The file does not state the unit of its coordinates.
    pub unit_assumed: bool,
}

impl Tags {
    pub fn read(decoder: &mut Decoder) -> TiffResult<Self> {
        let mut doubles = |tag| decoder.find_tag(tag)?.map_or(Ok(Vec::new()), Value::into_f64_vec);
        let (scale, tiepoint) =
            (doubles(Tag::ModelPixelScaleTag)?, doubles(Tag::ModelTiepointTag)?);
        let matrix = doubles(Tag::ModelTransformationTag)?;
        let definition = Definition {
            numbers: doubles(Tag::GeoDoubleParamsTag)?,
            keys: decoder.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?.unwrap_or_default(),
            text: text(decoder, Tag::GeoAsciiParamsTag)?,
        };
        Ok(Self { size: decoder.dimensions()?, scale, tiepoint, matrix, definition })
    }

    /// Fails with the reason why the image has no north-up grid.
    pub fn interpret(mut self) -> Result<Georeference, &'static str> {
        let (mut origin, dx, dy) = match (&self.scale[..], &self.tiepoint[..], &self.matrix[..]) {
            (&[dx, dy, ..], &[i, j, _, x, y, ..], _) => {
                (Place::new(x - i * dx, y + j * dy.abs()), dx, -dy.abs())
            }
            (_, _, &[dx, 0.0, _, x, 0.0, dy, _, y, ..]) if dx > 0.0 => (Place::new(x, y), dx, dy),
            (_, [], []) => {
                return Err("it has no georeferencing; if that is in a .tfw or .aux.xml file, \
                            run `gdal_translate IN OUT.tif`");
            }
            _ => return Err("its grid is not north-up; run `gdalwarp IN OUT.tif`"),
        };
        if self.key(RASTER_TYPE) == Some(PIXEL_IS_POINT) {
            origin = Place::new(origin.x - dx / 2.0, origin.y - dy / 2.0);
            let entries = self.definition.keys.as_chunks_mut::<4>().0.iter_mut();
            entries
                .filter(|entry| entry[0] == RASTER_TYPE)
                .for_each(|entry| entry[3] = PIXEL_IS_AREA);
        }
        let (width, height, south_up) = (self.size.0 as usize, self.size.1 as usize, dy > 0.0);
        if south_up {
            origin.y += dy * height as f64;
        }

        let mut grid = Grid { width, height, origin, cell: [dx, dy.abs()], crs: Crs::WGS84 };
        let unit_assumed;
        (grid.crs, unit_assumed) = self.crs(&grid)?;
        Ok(Georeference { grid, south_up, unit_assumed })
    }

    /// The system of `grid`, and whether its unit had to be assumed.
    fn crs(self, grid: &Grid) -> Result<(Crs, bool), &'static str> {
        let stated = match self.key(MODEL) {
            Some(GEOGRAPHIC) => Some(true),
            Some(PROJECTED) => Some(false),
            _ if self.key(PROJECTED_CODE).or(self.key(LINEAR_UNIT)).is_some() => Some(false),
            _ => self.key(GEOGRAPHIC_CODE).map(|_| true),
        };
        let corners = [grid.place(0), grid.place(grid.len() - 1)];
        let fits_globe = corners.iter().all(|at| at.x.abs() <= 360.0 && at.y.abs() <= 90.001);
        let geographic = stated.unwrap_or(fits_globe);
        if geographic && !fits_globe {
            return Err("it claims degrees but lies off the globe; \
                        name its true system with `gdal_translate -a_srs EPSG:CODE IN OUT.tif`");
        }

        let known = |code| LINEAR_UNITS.iter().find(|unit| unit.0 == code).map(|unit| unit.1);
        let size =
            || self.definition.numbers.get(usize::from(self.key(LINEAR_UNIT_SIZE)?)).copied();
        let other_unit = "its coordinates are in an unusual unit; \
                          run `gdalwarp -t_srs EPSG:4326 IN OUT.tif`";
        let unit = match self.key(if geographic { ANGULAR_UNIT } else { LINEAR_UNIT }) {
            None => None,
            Some(9101 | 9103..=9106) if geographic => return Err(other_unit),
            Some(_) if geographic => None,
            Some(code) => Some(known(code).or_else(size).ok_or(other_unit)?),
        };
        let code = self.key(if geographic { GEOGRAPHIC_CODE } else { PROJECTED_CODE });
        let epsg = code.filter(|code| (1..USER_DEFINED).contains(code)).map(u32::from);
        let crs = Crs {
            epsg,
            metres_per_unit: (!geographic).then(|| unit.unwrap_or(1.0)),
            definition: (epsg.is_none() && stated.is_some()).then(|| Arc::new(self.definition)),
        };
        Ok((crs, stated.is_none() || (!geographic && unit.is_none())))
    }

    /// A key's value, or for a real number its position among the doubles.
    fn key(&self, id: u16) -> Option<u16> {
        let mut entries = self.definition.keys.as_chunks::<4>().0.iter().skip(1);
        entries.find(|entry| entry[0] == id).map(|entry| entry[3])
    }
}

/// Adds the tags that place an image on `grid`.
pub fn write<W: Write + Seek, K: TiffKind>(
    tags: &mut DirectoryEncoder<'_, W, K>,
    grid: &Grid,
) -> TiffResult<()> {
    tags.write_tag(Tag::ModelPixelScaleTag, &[grid.cell[0], grid.cell[1], 0.0][..])?;
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, grid.origin.x, grid.origin.y, 0.0][..])?;
    let Definition { keys, numbers, text } = define(&grid.crs);
    tags.write_tag(Tag::GeoKeyDirectoryTag, &keys[..])?;
    if !numbers.is_empty() {
        tags.write_tag(Tag::GeoDoubleParamsTag, &numbers[..])?;
    }
    if !text.is_empty() {
        write_text(tags, Tag::GeoAsciiParamsTag, &text)?;
    }
    Ok(())
}

fn define(crs: &Crs) -> Definition {
    if let Some(definition) = &crs.definition {
        return Definition::clone(definition);
    }
    let code = crs.epsg.and_then(|code| u16::try_from(code).ok()).unwrap_or(USER_DEFINED);
    let short = |id, value| [id, 0, 1, value];
    let model = if crs.is_geographic() { GEOGRAPHIC } else { PROJECTED };
    let mut entries = vec![[1, 1, 0, 0], short(MODEL, model), short(RASTER_TYPE, PIXEL_IS_AREA)];
    let mut numbers = Vec::new();
    if let Some(metres) = crs.metres_per_unit {
        let unit = LINEAR_UNITS.iter().find(|unit| unit.1 == metres).map(|unit| unit.0);
        entries.extend([
            short(PROJECTED_CODE, code),
            short(LINEAR_UNIT, unit.unwrap_or(USER_DEFINED)),
        ]);
        if unit.is_none() {
            entries.push([LINEAR_UNIT_SIZE, Tag::GeoDoubleParamsTag.to_u16(), 1, 0]);
            numbers.push(metres);
        }
    } else {
        entries.push(short(GEOGRAPHIC_CODE, code));
    }
    entries[0][3] = entries.len() as u16 - 1;
    Definition { keys: entries.into_flattened(), numbers, text: String::new() }
}
