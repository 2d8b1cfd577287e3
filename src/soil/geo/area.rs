//! Boxes, polygons and hemispheres.

use std::sync::{Arc, OnceLock};

use super::outline::Outline;
use super::{Crs, Place};
use crate::error::{Error, Result};

/// A part of the map, in the coordinates of the data that it is used with. Cloning is cheap.
///
/// ```
/// use soil_pq::soil::{Area, Crs, Place};
///
/// let fiji = Area::rectangle(176.0, -20.0, -178.0, -15.0)?;
/// assert!(fiji.contains(Place::new(-179.9, -16.8), &Crs::WGS84));
/// assert!(!fiji.contains(Place::new(0.0, -16.8), &Crs::WGS84));
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Area(Shape);

#[derive(Clone, Debug)]
enum Shape {
    Rectangle([f64; 4]),
    Polygon(Arc<Polygon>),
    Hemisphere { north: bool },
}

#[derive(Debug)]
struct Polygon {
    rings: Vec<Vec<Place>>,
    /// The rings read as lying in a plane, and as lying on the globe.
    outlines: [OnceLock<Outline>; 2],
}

impl Polygon {
    fn outline(&self, crs: &Crs) -> &Outline {
        let on_globe = crs.is_geographic();
        self.outlines[usize::from(on_globe)].get_or_init(|| Outline::new(&self.rings, on_globe))
    }
}

impl Area {
    /// A box with its edges. In degrees, one whose `west` is above its `east` crosses the date line.
    ///
    /// # Errors
    /// If a number is not finite, or `south` is above `north`.
    pub fn rectangle(west: f64, south: f64, east: f64, north: f64) -> Result<Self> {
        let bounds = [west, south, east, north];
        if !bounds.iter().all(|bound| bound.is_finite()) || south > north {
            return Err(Error::setting("box", "takes west, south, east and north, in that order"));
        }
        Ok(Self(Shape::Rectangle(bounds)))
    }

    /// The places inside an odd number of `rings`, so further rings are islands or holes.
    ///
    /// A ring may run either way, and need not repeat its first corner. In degrees an edge is
    /// straight in longitude and latitude and goes the shorter way round, across the date line if
    /// need be. A ring that circles the globe encloses the nearer pole.
    ///
    /// The first test of a place indexes the edges; later ones read only those near its meridian.
    ///
    /// # Errors
    /// If there is no ring, or one has under three corners or one that is not finite.
    pub fn polygon(rings: &[impl AsRef<[Place]>]) -> Result<Self> {
        let rings: Vec<Vec<Place>> = rings.iter().map(|ring| ring.as_ref().to_vec()).collect();
        let sound = |ring: &Vec<Place>| ring.len() >= 3 && ring.iter().all(|at| at.is_finite());
        if rings.is_empty() || !rings.iter().all(sound) {
            return Err(Error::setting("polygon", "needs rings of three or more finite corners"));
        }
        Ok(Self(Shape::Polygon(Arc::new(Polygon { rings, outlines: Default::default() }))))
    }

    /// The northern hemisphere, with the equator. It needs data in degrees.
    pub const fn north() -> Self {
        Self(Shape::Hemisphere { north: true })
    }

    /// The southern hemisphere, without the equator. It needs data in degrees.
    pub const fn south() -> Self {
        Self(Shape::Hemisphere { north: false })
    }

    /// Whether `place` is inside, when both are in the system `crs`.
    #[inline]
    pub fn contains(&self, place: Place, crs: &Crs) -> bool {
        match &self.0 {
            Shape::Rectangle(_) => {
                let [west, south, east, north] = self.bounds(crs);
                let at_pole = crs.is_geographic() && place.y.abs() == 90.0;
                (south..=north).contains(&place.y)
                    && (at_pole || (0.0..=east - west).contains(&crs.east_of(west, place.x)))
            }
            Shape::Polygon(polygon) => polygon.outline(crs).contains(place),
            Shape::Hemisphere { north: true } => place.y >= 0.0,
            Shape::Hemisphere { north: false } => place.y < 0.0,
        }
    }

    /// West, south, east and north of a box round the area. Across the date line, east is over 180.
    #[inline]
    pub fn bounds(&self, crs: &Crs) -> [f64; 4] {
        match self.0 {
            Shape::Rectangle([west, south, east, north]) if west > east => {
                [west, south, west + crs.east_of(west, east), north]
            }
            Shape::Rectangle(bounds) => bounds,
            Shape::Polygon(ref polygon) => polygon.outline(crs).bounds(),
            Shape::Hemisphere { north: true } => [-180.0, 0.0, 180.0, 90.0],
            Shape::Hemisphere { north: false } => [-180.0, -90.0, 180.0, 0.0],
        }
    }

    /// Fails if the area makes no sense in the system `crs`.
    pub(crate) fn check(&self, crs: &Crs) -> Result<()> {
        let [west, south, east, north] = self.bounds(crs);
        let reason = if crs.is_geographic() && (south < -90.0 || north > 90.0) {
            "passes a pole; give degrees, longitude before latitude"
        } else if !crs.is_geographic() && matches!(self.0, Shape::Hemisphere { .. }) {
            "is a hemisphere, but the data is projected; give a box in its coordinates"
        } else if west > east {
            "has its west above its east; give west, south, east and north, in that order"
        } else {
            return Ok(());
        };
        Err(Error::setting("area", reason))
    }
}
