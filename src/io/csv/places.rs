//! Making sense of a table's coordinates.

use crate::error::{Error, Result};
use crate::soil::{Crs, Place};

/// Settles the coordinate system, and makes unknown any place that cannot be in it.
///
/// Without a `given` system, places are in degrees if they are so named or most of them could be.
pub fn settle(
    places: &mut [Place],
    [x, y]: [&str; 2],
    given: Option<&Crs>,
    named_degrees: bool,
    notes: &mut Vec<String>,
) -> Result<Crs> {
    let on_globe = |place: &Place| (-180.0..=360.0).contains(&place.x) && place.y.abs() <= 90.0;
    let known = places.iter().filter(|place| place.is_finite()).count();
    let could_be_degrees = 2 * places.iter().filter(|place| on_globe(place)).count() >= known;
    let crs = match given {
        Some(crs) => crs.clone(),
        None if named_degrees || could_be_degrees => Crs::WGS84,
        None => Crs::projected(None, 1.0),
    };
    if crs.is_geographic() && !could_be_degrees {
        let reason =
            format!("and {y} are not longitude and latitude; swap them, or name them X and Y");
        return Err(Error::Column { name: x.into(), reason });
    }
    if given.is_none() && !named_degrees {
        let unit = if crs.is_geographic() { "degrees" } else { "metres" };
        notes.push(format!("coordinates {x} and {y} are taken to be in {unit}"));
    }

    let is_lost = |place: &Place| !place.is_finite() || crs.is_geographic() && !on_globe(place);
    if let Some(first) = places.iter().position(is_lost) {
        let lost = places.iter_mut().filter(|place| is_lost(place));
        let lost = lost.map(|place| *place = Place::new(f64::NAN, f64::NAN)).count();
        notes
            .push(format!("rows with missing or impossible coordinates: {lost}, from row {first}"));
    }
    Ok(crs)
}
