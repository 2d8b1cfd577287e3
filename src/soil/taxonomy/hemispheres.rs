//! Class shares north and south of the equator, and the divergence between two mixes.

use super::Taxonomy;
use crate::error::{Error, Result};

/// How the classes of the two hemispheres differ, from [`Taxonomy::hemispheres`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hemispheres {
    /// Each class's share of the area north of the equator or on it.
    pub north: Vec<f64>,
    /// Each class's share of the area south of it.
    pub south: Vec<f64>,
    /// The Jensen-Shannon divergence of the two, in bits: 0 for the same mix and 1 for no class in
    /// common.
    pub divergence: f64,
    /// The classes found only in the north.
    pub only_north: Vec<u32>,
    /// The classes found only in the south.
    pub only_south: Vec<u32>,
}

impl Taxonomy {
    /// Compares the hemispheres. It reads a summary of each class, and no rows.
    ///
    /// # Errors
    /// Unless the rows have longitudes and latitudes, and lie on both sides of the equator.
    pub fn hemispheres(&self) -> Result<Hemispheres> {
        let entries = self.entries.all()?;
        let shares = |half: usize| {
            let total: f64 = entries.iter().map(|entry| entry.halves[half]).sum();
            (total > 0.0).then(|| entries.iter().map(|entry| entry.halves[half] / total).collect())
        };
        let (north, south): (Vec<f64>, Vec<f64>) = shares(0).zip(shares(1)).ok_or_else(|| {
            let reason = "hemispheres need rows with latitudes on both sides of the equator";
            Error::Unsuitable { reason: reason.into() }
        })?;
        let pairs = || north.iter().copied().zip(south.iter().copied());
        let only = |is: fn((f64, f64)) -> bool| {
            pairs().zip(0..).filter(|&(pair, _)| is(pair)).map(|(_, class)| class).collect()
        };
        Ok(Hemispheres {
            divergence: jensen_shannon(pairs()),
            only_north: only(|(north, south)| north > 0.0 && south == 0.0),
            only_south: only(|(north, south)| north == 0.0 && south > 0.0),
            north,
            south,
        })
    }
}

/// The Jensen-Shannon divergence in bits, given each class's shares in two mixes.
pub fn jensen_shannon(shares: impl Iterator<Item = (f64, f64)>) -> f64 {
    let term = |(p, q): (f64, f64)| {
        if p == 0.0 || q == 0.0 {
            return p + q;
        }
        let mean = p.midpoint(q);
        p * (p / mean).log2() + q * (q / mean).log2()
    };
    (shares.map(term).sum::<f64>() / 2.0).clamp(0.0, 1.0)
}
