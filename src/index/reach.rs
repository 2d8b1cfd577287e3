//! How far a search looks, given how near its hits already are.

use bytemuck::{Pod, Zeroable};

/// Three allowances, each relative to the distance of the k-th best row so far, so that they adapt to
/// each query: an easy one stops after a list or two, and one far from all data goes on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Reach {
    /// How much farther than the first list another may be, in [`list_unit`]s.
    pub lists: f32,
    /// How much farther than the first group another may be, in [`group_unit`]s.
    pub groups: f32,
    /// How much farther than the k-th best a row may seem, in units of its list's coding error.
    pub rows: f32,
}

impl Reach {
    /// Where an exact search starts, before true bounds take over.
    pub const NEAR: Self = Self { lists: 2.0, groups: 0.25, rows: 0.0 };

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

/// The scale of the gap between the squared distances to the `first` list and to the one after `rank`
/// others, if that is to hold a row within the squared distance `kth`.
///
/// A small ball must reach the border between two cells, so the gap grows with its radius. A large
/// one covers whole cells, and the gap grows with its squared radius. And each list passed makes the
/// next less likely to matter: allowing for that nearly halves the lists scanned in many columns.
#[inline]
pub fn list_unit(first: f32, kth: f32, rank: usize) -> f32 {
    (kth / rank.max(1) as f32).sqrt() * (kth + first / 4.0).sqrt()
}

/// The same for a group that is to hold a list within the squared distance `list`.
#[inline]
pub fn group_unit(first: f32, list: f32) -> f32 {
    list.sqrt() * (list + first).sqrt()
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
        let at = |level: usize| self.0[level][step].towards(self.0[level][step + 1], share);
        let (depth, deepest) = ((k as f32).log10(), DEPTHS.len() - 1);
        if (depth as usize) < deepest {
            return at(depth as usize).towards(at(depth as usize + 1), depth.fract());
        }
        // Deeper still, the lists needed grow nearly as k does, and their unit shrinks by the root.
        let (reach, beyond) = (at(deepest), k as f32 / DEPTHS[deepest] as f32);
        Reach {
            lists: reach.lists * beyond.powf(0.6),
            groups: reach.groups + beyond.log10(),
            ..reach
        }
    }
}
