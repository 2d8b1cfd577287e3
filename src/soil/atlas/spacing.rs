//! Keeping hits apart.

use crate::soil::{Crs, Place};

/// The places chosen so far, each of which shuts out those within `km` of it.
pub struct Spacing<'a> {
    crs: &'a Crs,
    km: f64,
    /// From south to north, so that a test reads only those of a narrow band.
    chosen: Vec<Place>,
}

impl<'a> Spacing<'a> {
    pub fn new(crs: &'a Crs, km: f64) -> Self {
        Self { crs, km, chosen: Vec::new() }
    }

    #[inline]
    pub fn allows(&self, place: Place) -> bool {
        let band = self.km / self.crs.km_per_unit();
        let first = self.chosen.partition_point(|chosen| chosen.y < place.y - band);
        let mut near = self.chosen[first..].iter().take_while(|chosen| chosen.y <= place.y + band);
        !near.any(|&chosen| self.crs.is_within(self.km, chosen, place))
    }

    /// Chooses `place`, unless it is shut out.
    pub fn choose(&mut self, place: Place) -> bool {
        let allowed = self.allows(place);
        if allowed {
            self.chosen.insert(self.chosen.partition_point(|chosen| chosen.y < place.y), place);
        }
        allowed
    }
}
