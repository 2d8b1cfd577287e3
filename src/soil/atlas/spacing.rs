//! Keeping hits apart.

use crate::soil::{Crs, Disc, Place};

/// The places chosen so far, each of which shuts out those within `km` of it.
pub struct Spacing<'a> {
    crs: &'a Crs,
    km: f64,
    /// From south to north, so that a test reads only those of a narrow band.
    chosen: Vec<Disc<'a>>,
}

impl<'a> Spacing<'a> {
    pub fn new(crs: &'a Crs, km: f64) -> Self {
        Self { crs, km, chosen: Vec::new() }
    }

    #[inline]
    pub fn allows(&self, place: Place) -> bool {
        let band = self.km / self.crs.km_per_unit();
        let from = self.chosen[self.south_of(place.y - band)..].iter();
        !from.take_while(|disc| disc.centre().y <= place.y + band).any(|disc| disc.contains(place))
    }

    /// Chooses `place`, unless it is shut out.
    pub fn choose(&mut self, place: Place) -> bool {
        let allowed = self.allows(place);
        if allowed {
            self.chosen.insert(self.south_of(place.y), Disc::new(self.crs, place, self.km));
        }
        allowed
    }

    #[inline]
    fn south_of(&self, y: f64) -> usize {
        self.chosen.partition_point(|disc| disc.centre().y < y)
    }
}
