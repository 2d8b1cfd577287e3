//! How far a search looks, given how near its hits already are.

use bytemuck::{Pod, Zeroable};

/// Three allowances, each relative to the distance of the k-th best row so far, so that they adapt to
/// each query: an easy one stops after a list or two, and one far from all data goes on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Reach {
    /// How much farther than the first list another may be, in [`unit`]s.
    pub lists: f32,
    /// The same for groups.
    pub groups: f32,
    /// How much farther than the k-th best a row may seem, in units of its list's coding error.
    pub rows: f32,
}

impl Reach {
    /// Enough for any `k` at which a search is no longer local: to find the rows within a large
    /// distance, it has to scan the lists within about that distance.
    const WIDE: Self = Self { lists: 1.5, groups: 1.5, rows: 0.0 };

    /// Where an exact search starts, before true bounds take over.
    pub const NEAR: Self = Self { lists: 0.5, groups: 0.25, rows: 0.0 };

    /// The squared distance of the last list to scan, given those of the first and of the k-th row.
    #[inline]
    pub fn last_list(&self, first: f32, kth: f32) -> f32 {
        first + self.lists * unit(kth, first)
    }

    /// The squared distance of the last group that may have a list within `list`.
    #[inline]
    pub fn last_group(&self, first: f32, list: f32) -> f32 {
        first + self.groups * group_unit(list, first)
    }

    fn combine(self, other: Self, with: impl Fn(f32, f32) -> f32) -> Self {
        Self {
            lists: with(self.lists, other.lists),
            groups: with(self.groups, other.groups),
            rows: with(self.rows, other.rows),
        }
    }

    pub fn max(self, other: Self) -> Self {
        self.combine(other, f32::max)
    }

    fn towards(self, other: Self, share: f32) -> Self {
        self.combine(other, |a, b| a + (b - a) * share)
    }
}

pub static KNOBS: std::sync::LazyLock<[f32; 4]> = std::sync::LazyLock::new(|| {
    [crate::knob("U", 0.25), crate::knob("V", 1.0), crate::knob("A", 0.0), crate::knob("B", 0.0)]
});

/// The scale of the gap between the squared distances to two centroids whose cells a ball touches.
///
/// A small ball must reach the border between the cells, so the gap grows with its radius. A large
/// one covers whole cells, and the gap grows with its squared radius.
#[inline]
pub fn unit(squared_radius: f32, nearest: f32) -> f32 {
    squared_radius.sqrt() * (squared_radius + KNOBS[0] * nearest).sqrt()
}

#[inline]
pub fn group_unit(squared_radius: f32, nearest: f32) -> f32 {
    squared_radius.sqrt() * (squared_radius + KNOBS[1] * nearest).sqrt()
}

/// The numbers of hits that are calibrated.
pub const DEPTHS: [usize; 4] = [1, 10, 100, 1000];

/// The shares of true hits missed that are calibrated.
pub const MISSES: [f32; 8] = [0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.004, 0.001];

/// The reach that each of [`DEPTHS`] needs for each of [`MISSES`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Calibration(pub [[Reach; MISSES.len()]; DEPTHS.len()]);

impl Calibration {
    /// Whether a search may miss `miss` of its hits without being exact.
    pub fn covers(miss: f32) -> bool {
        miss >= 0.99 * MISSES[MISSES.len() - 1]
    }

    /// Interpolates on logarithmic scales.
    pub fn reach(&self, k: usize, miss: f32) -> Reach {
        let step = MISSES[1..MISSES.len() - 1].partition_point(|&known| known > miss);
        let share =
            ((miss / MISSES[step]).ln() / (MISSES[step + 1] / MISSES[step]).ln()).clamp(0.0, 1.0);
        let at = |level: usize| match self.0.get(level) {
            Some(reaches) => reaches[step].towards(reaches[step + 1], share),
            None => {
                let deepest = self.0[DEPTHS.len() - 1];
                deepest[step].towards(deepest[step + 1], share).max(Reach::WIDE)
            }
        };
        let depth = (k as f32).log10();
        at(depth as usize).towards(at(depth as usize + 1), depth.fract())
    }
}
