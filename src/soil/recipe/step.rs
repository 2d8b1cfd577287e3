//! What a recipe does to one column.

use wide::f32x8;

use super::Loss;
use crate::input::MAX_VALUE;
use crate::soil::choice::named_choices;

/// A ready-made recipe. Each drops rows with a missing value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// Standardises each column. Negative values are values.
    Standard,
    /// Drops rows with a negative value, takes ln(1 + x) but for pH, and standardises.
    #[default]
    Soil,
    /// As `Soil` with ln(x), so rows with a logged zero are dropped, as are repeats of a place.
    Paper,
    /// The centred log-ratio of all columns but pH, read as by [`Transform::LogAssay`]. No scaling.
    Geochem,
}

impl Preset {
    /// The step for a column. Log-ratios are group 0.
    pub(super) fn step(self, ph: bool) -> Step {
        let transform = match self {
            Self::Standard => Transform::Identity,
            _ if ph => Transform::Ph,
            Self::Soil => Transform::Log1p,
            Self::Paper => Transform::Log,
            Self::Geochem => Transform::LogAssay,
        };
        let scale = if self == Self::Geochem { Scale::None } else { Scale::Standard };
        let group = (transform == Transform::LogAssay).then_some(0);
        Step { transform, zero: 1.0, group, scale, centre: 0.0, spread: 1.0, factor: 1.0 }
    }
}

named_choices!(Preset, "recipe", {
    Standard: "standard",
    Soil: "soil",
    Paper: "paper",
    Geochem: "geochem",
});

/// The first thing done to a column's values. Rows that it cannot take are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transform {
    /// The value itself.
    Identity,
    /// The value itself, which must not be negative. pH is a logarithm already.
    Ph,
    /// ln(1 + x), of a value that is not negative.
    Log1p,
    /// ln(x), of a positive value.
    Log,
    /// ln(x), where a negative value is a detection limit and becomes half its size, and zero
    /// becomes half the column's smallest positive value.
    LogAssay,
}

/// How a column is brought to a common scale, after its [`Transform`] and any log-ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Not at all.
    None,
    /// To mean 0 and population deviation 1.
    Standard,
    /// From 0 at the smallest value to 1 at the largest.
    Range,
    /// The logistic function of the standard score, which tames outliers. It lies in 0 to 1.
    Sigmoid,
}

/// One column's part of a recipe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub transform: Transform,
    /// What stands for zero under [`Transform::LogAssay`].
    pub zero: f32,
    /// The log-ratio group.
    pub group: Option<usize>,
    pub scale: Scale,
    pub centre: f64,
    pub spread: f64,
    /// The root of the column's weight.
    pub factor: f64,
}

impl Step {
    /// The least value that the transform takes.
    pub fn least(&self) -> f32 {
        match self.transform {
            Transform::Identity | Transform::LogAssay => -MAX_VALUE,
            Transform::Ph | Transform::Log1p => 0.0,
            Transform::Log => 0f32.next_up(),
        }
    }

    /// Why `value` cannot be transformed, if so.
    pub fn fault(&self, value: f32) -> Option<Loss> {
        match value {
            _ if (self.least()..=MAX_VALUE).contains(&value) => None,
            _ if value.is_nan() => Some(Loss::Missing),
            _ if value.abs() > MAX_VALUE => Some(Loss::Unbounded),
            ..0.0 => Some(Loss::Negative),
            _ => Some(Loss::Zero),
        }
    }

    pub fn transform(&self, values: &mut [f32]) {
        let ln = |x: f32x8| x.fast_max(f32::MIN_POSITIVE.into()).ln();
        match self.transform {
            Transform::Identity | Transform::Ph => {}
            Transform::Log1p => map_lanes(values, f32x8::ln_1p),
            Transform::Log => map_lanes(values, ln),
            Transform::LogAssay => {
                for value in values.iter_mut() {
                    *value = if *value == 0.0 { self.zero } else { halve_limit(*value) };
                }
                map_lanes(values, ln);
            }
        }
    }

    pub fn scale(&self, values: &mut [f32]) {
        let Self { centre, spread, factor, .. } = *self;
        if self.scale == Scale::Sigmoid {
            let logistic = |x: f32| factor / (1.0 + ((centre - f64::from(x)) / spread).exp());
            values.iter_mut().for_each(|x| *x = logistic(*x) as f32);
        } else {
            let gain = factor / spread;
            values.iter_mut().for_each(|x| *x = ((f64::from(*x) - centre) * gain) as f32);
        }
    }

    /// The original of a prepared `value`, in a row whose group has the mean logarithm `level`.
    pub fn invert(&self, value: f32, level: f32) -> f32 {
        let mut score = f64::from(value) / self.factor;
        if self.scale == Scale::Sigmoid {
            let share = score.clamp(f32::MIN_POSITIVE.into(), 1f32.next_down().into());
            score = (share / (1.0 - share)).ln();
        }
        let transformed = score * self.spread + self.centre + f64::from(level);
        match self.transform {
            Transform::Identity | Transform::Ph => transformed as f32,
            // A zero comes back as zero, not as the rounding error of its score.
            Transform::Log1p if transformed < self.centre * f64::from(f32::EPSILON) => 0.0,
            Transform::Log1p => transformed.exp_m1() as f32,
            Transform::Log | Transform::LogAssay => transformed.exp() as f32,
        }
    }
}

/// Reads a negative value as a detection limit.
pub fn halve_limit(value: f32) -> f32 {
    value.max(-0.5 * value)
}

/// Applies `function` eight values at a time. A value's result does not depend on its position.
fn map_lanes(values: &mut [f32], function: impl Fn(f32x8) -> f32x8) {
    let (whole, rest) = values.as_chunks_mut();
    whole.iter_mut().for_each(|lanes| *lanes = function(f32x8::from_array(*lanes)).to_array());
    if !rest.is_empty() {
        let mut lanes = [1.0; 8];
        lanes[..rest.len()].copy_from_slice(rest);
        rest.copy_from_slice(&function(f32x8::from_array(lanes)).to_array()[..rest.len()]);
    }
}
