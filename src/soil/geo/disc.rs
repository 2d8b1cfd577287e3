//! Testing many places for nearness to one.

use super::{Crs, Place};

/// Room for rounding, so that a shortcut never disagrees with the true distance.
const MARGIN: f64 = 1e-9;

/// The places under some distance from a centre. Most are settled without trigonometry.
#[derive(Clone, Copy, Debug)]
pub struct Disc<'a> {
    crs: &'a Crs,
    centre: Place,
    km: f64,
    /// How far the disc reaches east and north, in the system's units.
    reach: [f64; 2],
    /// The length of a unit eastwards at the centre, in units northwards.
    narrowing: f64,
}

impl<'a> Disc<'a> {
    pub fn new(crs: &'a Crs, centre: Place, km: f64) -> Self {
        let radius = km / crs.km_per_unit();
        let (mut east, mut narrowing) = (radius, 1.0);
        if crs.is_geographic() {
            narrowing = centre.y.to_radians().cos();
            east = match centre.y.abs() + radius {
                ..89.9 => (radius.to_radians().sin() / narrowing).asin().to_degrees(),
                _ => f64::INFINITY, // It may hold a pole.
            };
        }
        Self {
            crs,
            centre,
            km,
            reach: [east, radius].map(|reach| reach * (1.0 + MARGIN)),
            narrowing,
        }
    }

    pub fn centre(&self) -> Place {
        self.centre
    }

    #[inline]
    pub fn contains(&self, place: Place) -> bool {
        let (mut dx, dy) = ((place.x - self.centre.x).abs(), (place.y - self.centre.y).abs());
        if dx > 180.0 && self.crs.is_geographic() {
            dx = 180.0 - (self.crs.east_of(0.0, dx) - 180.0).abs();
        }
        if dx >= self.reach[0] || dy >= self.reach[1] {
            return false;
        }
        // Along the centre's parallel and then a meridian is never the shortest way.
        let detour = dx * self.narrowing + dy;
        detour < self.reach[1] * (1.0 - 2.0 * MARGIN) || self.crs.km(self.centre, place) < self.km
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_agree_with_the_distance() {
        fn property(centre: (i16, i16), places: Vec<(i16, i16)>, km: u16, projected: bool) -> bool {
            let crs = if projected { Crs::projected(None, 1e5) } else { Crs::WGS84 };
            let place = |(x, y): (i16, i16)| Place::new(f64::from(x % 361), f64::from(y % 91));
            let (centre, km) = (place(centre), f64::from(km % 22_000));
            let disc = Disc::new(&crs, centre, km);
            places.into_iter().map(place).all(|at| disc.contains(at) == (crs.km(centre, at) < km))
        }
        crate::testing::check(property as fn(_, _, _, _) -> bool);
    }
}
