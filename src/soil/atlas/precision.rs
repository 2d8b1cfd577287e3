//! Removing the rounding error from values that are worked back through a recipe.

use bytemuck::{Pod, Zeroable};

/// What is known of all the values of a column.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Precision {
    least: f32,
    /// The power of ten that makes each value whole, or 0 if none up to a million does.
    scale: f32,
}

impl Precision {
    pub const UNSEEN: Self = Self { least: f32::INFINITY, scale: 1.0 };

    pub fn observe(&mut self, values: impl Iterator<Item = f32>) {
        let mut seen = *self; // Other threads write next to `self`.
        for value in values {
            seen.least = seen.least.min(value);
            while seen.scale > 0.0 && seen.rounded(value) != value {
                seen.scale = if seen.scale < 1e6 { seen.scale * 10.0 } else { 0.0 };
            }
        }
        *self = seen;
    }

    /// The value that `estimate` stands for. One far from any, such as the stand-in for a zero,
    /// stays as it is.
    #[inline]
    pub fn snap(&self, estimate: f32) -> f32 {
        let rounded = self.rounded(estimate);
        let near = (rounded - estimate).abs() * self.scale < 0.2;
        (if near { rounded } else { estimate }).max(self.least)
    }

    #[inline]
    fn rounded(&self, value: f32) -> f32 {
        // A cast, since `round` is a call into libm on baseline x86-64.
        let scaled = f64::from(value) * f64::from(self.scale);
        ((scaled + 0.5f64.copysign(scaled)) as i64 as f64 / f64::from(self.scale)) as f32
    }
}
