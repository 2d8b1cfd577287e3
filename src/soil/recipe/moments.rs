//! A column's mean, deviation and range, gathered block by block.

/// Running statistics in `f64`, which stay exact for columns that sit far from zero.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    count: f64,
    pub mean: f64,
    /// The summed squared deviations from the mean.
    squares: f64,
    pub min: f32,
    pub max: f32,
}

impl Moments {
    pub const EMPTY: Self =
        Self { count: 0.0, mean: 0.0, squares: 0.0, min: f32::INFINITY, max: f32::NEG_INFINITY };

    /// The statistics of at least one finite value.
    pub fn of(values: &[f32]) -> Self {
        let count = values.len() as f64;
        let sum = |lanes: [f64; 8]| lanes.iter().sum::<f64>();
        let mean = sum(fold_lanes(values, 0.0, |sum, x| sum + f64::from(x))) / count;
        let squares = sum(fold_lanes(values, 0.0, |sum, x| sum + (f64::from(x) - mean).powi(2)));
        let lows = fold_lanes(values, values[0], |low, x| if x < low { x } else { low });
        let highs = fold_lanes(values, values[0], |high, x| if x > high { x } else { high });
        let min = lows.into_iter().fold(values[0], f32::min);
        Self { count, mean, squares, min, max: highs.into_iter().fold(values[0], f32::max) }
    }

    /// Joins two sets of values by the update of Chan, Golub and LeVeque.
    pub fn merge(&mut self, other: &Self) {
        let (gap, share) = (other.mean - self.mean, other.count / (self.count + other.count));
        self.squares += other.squares + gap * gap * self.count * share;
        self.mean += gap * share;
        self.count += other.count;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
    }

    /// The population deviation.
    pub fn deviation(&self) -> f64 {
        (self.squares / self.count).sqrt()
    }
}

/// Eight interleaved folds, which the compiler turns into vector code.
fn fold_lanes<T: Copy>(values: &[f32], start: T, step: impl Fn(T, f32) -> T) -> [T; 8] {
    let mut lanes = [start; 8];
    let (whole, rest) = values.as_chunks::<8>();
    for eight in whole {
        lanes = std::array::from_fn(|lane| step(lanes[lane], eight[lane]));
    }
    lanes.iter_mut().zip(rest).for_each(|(lane, &value)| *lane = step(*lane, value));
    lanes
}
