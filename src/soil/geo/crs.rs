//! Points and the coordinate systems that measure between them.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use crate::error::Result;
use crate::store::{Reader, Writer};

/// The radius of the sphere that stands for the Earth: the mean of WGS 84's three semi-axes.
pub const EARTH_RADIUS_KM: f64 = 6371.0088;

/// A point: longitude and latitude in degrees, or easting and northing in a projected system.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    /// Longitude or easting.
    pub x: f64,
    /// Latitude or northing.
    pub y: f64,
}

impl Place {
    /// The point at longitude or easting `x` and latitude or northing `y`.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub(crate) fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite()
    }
}

/// The coordinate system of a set of places. Nothing is ever reprojected.
#[derive(Clone, Debug, PartialEq)]
pub struct Crs {
    pub(crate) epsg: Option<u32>,
    /// Metres in one unit of a projected system; `None` for degrees.
    pub(crate) metres_per_unit: Option<f64>,
    pub(crate) definition: Option<Arc<Definition>>,
}

/// A system that has no code, in the words of the file it came from. They mean nothing here, and
/// are kept so that rasters written from it land in the right place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    pub keys: Vec<u16>,
    pub numbers: Vec<f64>,
    pub text: String,
}

impl Crs {
    /// Longitude and latitude in degrees: EPSG:4326.
    pub const WGS84: Self = Self { epsg: Some(4326), metres_per_unit: None, definition: None };

    /// A plane, whose unit is 1.0 for metres or 0.3048 for feet.
    pub const fn projected(epsg: Option<u32>, metres_per_unit: f64) -> Self {
        Self { epsg, metres_per_unit: Some(metres_per_unit), definition: None }
    }

    /// The EPSG code, if there is one.
    pub fn epsg(&self) -> Option<u32> {
        self.epsg
    }

    /// Whether coordinates are degrees of longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        self.metres_per_unit.is_none()
    }

    /// Kilometres between two places: in the plane if projected, and otherwise along a great circle
    /// of a sphere, which is within 0.6% of the distance on the ellipsoid.
    ///
    /// ```
    /// use soil_pq::soil::{Crs, Place};
    ///
    /// let across_the_date_line = Crs::WGS84.km(Place::new(179.5, 0.0), Place::new(-179.5, 0.0));
    /// assert_eq!(across_the_date_line.round(), 111.0);
    /// ```
    pub fn km(&self, a: Place, b: Place) -> f64 {
        let (dx, dy) = (a.x - b.x, a.y - b.y);
        if self.is_geographic() {
            let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
            let narrowing = a.y.to_radians().cos() * b.y.to_radians().cos();
            let half_chord = (haversine(dy) + narrowing * haversine(dx)).clamp(0.0, 1.0).sqrt();
            2.0 * EARTH_RADIUS_KM * half_chord.asin()
        } else {
            (dx * dx + dy * dy).sqrt() * self.km_per_unit()
        }
    }

    /// Kilometres in one unit northwards.
    pub(crate) fn km_per_unit(&self) -> f64 {
        self.metres_per_unit.map_or(EARTH_RADIUS_KM.to_radians(), |metres| metres / 1000.0)
    }

    /// How far `x` lies east of `west`: in degrees, from 0 up to 360.
    #[inline]
    pub(crate) fn east_of(&self, west: f64, x: f64) -> f64 {
        let offset = x - west;
        let turns = self.is_geographic() && !(0.0..360.0).contains(&offset);
        if turns { offset.rem_euclid(360.0) } else { offset }
    }

    pub(crate) fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.copy("epsg", self.epsg.as_slice());
        writer.copy("unit", self.metres_per_unit.as_slice());
        if let Some(definition) = &self.definition {
            writer.array("keys", &definition.keys);
            writer.array("numbers", &definition.numbers);
            writer.strings("text", &[&definition.text]);
        }
    }

    pub(crate) fn read(reader: &Reader) -> Result<Self> {
        let metres_per_unit = reader.array::<f64>("unit")?.first().copied();
        reader.require(metres_per_unit.is_none_or(|unit| unit > 0.0), "unit")?;
        let mut definition = None;
        if reader.has("keys") {
            definition = Some(Arc::new(Definition {
                keys: reader.array("keys")?.to_vec(),
                numbers: reader.array("numbers")?.to_vec(),
                text: reader.strings("text")?.concat(),
            }));
        }
        Ok(Self { epsg: reader.array("epsg")?.first().copied(), metres_per_unit, definition })
    }
}
