//! An area's mix of classes, and how far another mix is from it.

use crate::soil::taxonomy::{NO_CLASS, jensen_shannon};

/// The classes of an area with their shares of it.
///
/// The divergence from it is the same however other classes are split up, so a mix has a slot for
/// each of its classes, after one for rows without a class and one for all other classes.
pub(super) struct Signature {
    /// The slot of each class, and last that of rows without one.
    slots: Vec<u32>,
    shares: Vec<f64>,
    rows: Vec<usize>,
}

/// The slot of rows without a class, which counts for nothing.
pub(super) const BLANK: usize = 0;
const OTHER: u32 = 1;

impl Signature {
    /// The signature of rows, each a class under `classes` or [`NO_CLASS`], with a weight.
    pub fn new(classes: usize, rows: impl Iterator<Item = (u32, f64)>) -> Self {
        let mut slots = vec![OTHER; classes];
        let (mut shares, mut counts) = (vec![0.0; 2], vec![0; 2]);
        for (class, weight) in rows.filter(|&(class, _)| class != NO_CLASS) {
            let Some(slot) = slots.get_mut(class as usize) else { continue };
            if *slot == OTHER {
                *slot = shares.len() as u32;
                shares.push(0.0);
                counts.push(0);
            }
            shares[*slot as usize] += weight;
            counts[*slot as usize] += 1;
            counts[BLANK] += 1;
        }
        slots.push(BLANK as u32);
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        Self { slots, shares, rows: counts }
    }

    /// Each slot's share of the area.
    pub fn shares(&self) -> &[f64] {
        &self.shares
    }

    /// The area's rows in each slot, with their sum in the [`BLANK`] one.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    #[inline]
    pub fn slot(&self, class: u32) -> usize {
        self.slots[(class as usize).min(self.slots.len() - 1)] as usize
    }

    /// The Jensen-Shannon divergence, in bits, from a mix with these weights in its slots.
    pub fn divergence(&self, weights: &[i64]) -> f64 {
        let (shares, weights) = (&self.shares[BLANK + 1..], &weights[BLANK + 1..]);
        let total = weights.iter().sum::<i64>() as f64;
        jensen_shannon(shares.iter().zip(weights).map(|(&p, &weight)| (p, weight as f64 / total)))
    }
}
