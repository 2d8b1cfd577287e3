//! Point-in-polygon tests, in the plane and on the globe.
//!
//! A place is inside if a ray due north crosses an odd number of edges. That ray never meets the
//! date line, and it ends at the north pole, which is known to be inside or out.

use super::{Crs, Place};

/// An edge's west and east ends.
type Edge = [Place; 2];

#[derive(Debug)]
pub struct Outline {
    on_globe: bool,
    holds_north_pole: bool,
    bounds: [f64; 4],
    /// The edges that touch each of a run of equal north-south strips.
    strips: Vec<Vec<Edge>>,
    west: f64,
    strips_per_unit: f64,
}

impl Outline {
    pub fn new(rings: &[Vec<Place>], on_globe: bool) -> Self {
        let (mut edges, mut corners, mut holds_north_pole) = (Vec::new(), Vec::new(), false);
        for ring in rings {
            if !on_globe {
                edges.extend(sides(ring));
                corners.extend(ring);
                continue;
            }
            let steps = steps_east(ring);
            let mut x = ring[0].x;
            for ([from, to], &step) in sides(ring).zip(&steps) {
                cut_at_date_line(from, to, step, &mut edges);
                corners.push(Place::new(x, from.y));
                x += step;
            }
            if circles_globe(&steps) {
                let height: f64 =
                    sides(ring).zip(&steps).map(|([a, b], step)| (a.y + b.y) * step).sum();
                let pole = 90f64.copysign(height * steps.iter().sum::<f64>());
                holds_north_pole ^= pole > 0.0;
                corners.extend([Place::new(-180.0, pole), Place::new(180.0, pole)]);
            }
        }
        let mut bounds = bounds_of(&corners);
        if on_globe && bounds[2] - bounds[0] >= 360.0 {
            (bounds[0], bounds[2]) = (-180.0, 180.0);
        }

        // Few enough strips that an edge is listed in about four, however long the edges are.
        let [west, _, east, _] = bounds_of(edges.as_flattened());
        let length: f64 = edges.iter().map(|[a, b]| (a.x - b.x).abs()).sum();
        let count = ((3.0 * edges.len() as f64 * (east - west) / length) as usize).max(1);
        let count = count.min(edges.len() + 1);
        let (strips, strips_per_unit) = (vec![Vec::new(); count], count as f64 / (east - west));
        let mut outline =
            Self { on_globe, holds_north_pole, bounds, strips, west, strips_per_unit };
        for [a, b] in edges {
            let edge = if a.x < b.x { [a, b] } else { [b, a] };
            for strip in outline.strip(edge[0].x)..=outline.strip(edge[1].x) {
                outline.strips[strip].push(edge);
            }
        }
        outline
    }

    pub fn bounds(&self) -> [f64; 4] {
        self.bounds
    }

    pub fn contains(&self, place: Place) -> bool {
        if !(self.bounds[1]..=self.bounds[3]).contains(&place.y) || !place.x.is_finite() {
            return false;
        }
        let x = if self.on_globe { longitude(place.x) } else { place.x };
        let crossed = self.strips[self.strip(x)].iter().filter(|[a, b]| {
            (a.x..b.x).contains(&x) && (place.y - a.y) * (b.x - a.x) < (b.y - a.y) * (x - a.x)
        });
        (crossed.count() % 2 == 1) != self.holds_north_pole
    }

    fn strip(&self, x: f64) -> usize {
        (((x - self.west) * self.strips_per_unit) as usize).min(self.strips.len() - 1)
    }
}

fn sides(ring: &[Place]) -> impl Iterator<Item = [Place; 2]> {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

/// `x` from -180 up to 180.
fn longitude(x: f64) -> f64 {
    if (-180.0..180.0).contains(&x) { x } else { Crs::WGS84.east_of(-180.0, x) - 180.0 }
}

/// The degrees that each side of a ring moves east.
///
/// A side from -180 to 180 is a whole turn where that closes the ring, as in a belt round the
/// globe. Otherwise it joins two spellings of one meridian.
fn steps_east(ring: &[Place]) -> Vec<f64> {
    let steps = |whole_turns: bool| -> Vec<f64> {
        let step = |dx: f64| match dx.abs() {
            ..=180.0 => dx,
            360.0 if whole_turns => dx,
            _ => longitude(dx),
        };
        sides(ring).map(|[from, to]| step(to.x - from.x)).collect()
    };
    Some(steps(true)).filter(|steps| !circles_globe(steps)).unwrap_or_else(|| steps(false))
}

fn circles_globe(steps: &[f64]) -> bool {
    steps.iter().sum::<f64>().abs() > 180.0
}

/// Adds a side that moves `step` degrees east, in two pieces if it crosses the date line.
fn cut_at_date_line(from: Place, to: Place, step: f64, edges: &mut Vec<Edge>) {
    let [a, b] = if step < 0.0 { [to, from] } else { [from, to] }
        .map(|end| Place::new(longitude(end.x), end.y));
    if a.x + step.abs() - b.x < 180.0 {
        edges.push([a, b]);
    } else {
        let y = a.y + (b.y - a.y) * (180.0 - a.x) / step.abs();
        edges.extend([[a, Place::new(180.0, y)], [Place::new(-180.0, y), b]]);
    }
}

fn bounds_of(places: &[Place]) -> [f64; 4] {
    let none = [f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY];
    places.iter().fold(none, |[west, south, east, north], at| {
        [west.min(at.x), south.min(at.y), east.max(at.x), north.max(at.y)]
    })
}
