//! A priority queue that is filled sixteen keys at a time.

use crate::simd::{FLOATS, Floats, Lanes, Line};

const EMPTY: Line = Line([f32::INFINITY; FLOATS]);

/// A tournament of two rounds. A search pushes hundreds of keys and pops a few, so unlike in a heap
/// a push costs next to nothing. A key's *slot* is its number in the order of pushing.
#[derive(Default)]
pub struct Queue {
    /// Infinite where a key was absent or has been popped, and never NaN.
    keys: Vec<Line>,
    /// The least key of each line.
    winners: Vec<Line>,
    least: f32,
}

impl Queue {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.winners.clear();
        self.least = f32::INFINITY;
    }

    /// The least key, or infinity if none is left.
    #[inline]
    pub fn least(&self) -> f32 {
        self.least
    }

    #[inline]
    pub fn keys(&self) -> &[Line] {
        &self.keys
    }

    /// Adds the first `count` of `keys`, and leaves the other slots of their line empty.
    #[inline(always)]
    pub fn push<L: Lanes>(&mut self, lanes: L, keys: L::Floats, count: usize) {
        let far = lanes.splat(f32::INFINITY);
        let keys = Floats::select(keys.less(far), keys, far);
        let keys = Floats::select(lanes.lane_numbers().less(lanes.splat(count as f32)), keys, far);
        let (line, winner) = (self.keys.len(), keys.least());
        if line % FLOATS == 0 {
            self.winners.push(EMPTY);
        }
        self.winners[line / FLOATS].0[line % FLOATS] = winner;
        self.keys.push(Line(keys.to_array()));
        self.least = if winner < self.least { winner } else { self.least };
    }

    /// The slot of the least key, which must be finite. The first wins a tie.
    #[inline(always)]
    pub fn peek<L: Lanes>(&self, lanes: L) -> usize {
        let (least, mut line) = (lanes.splat(self.least), 0);
        for (i, winners) in self.winners.iter().enumerate().rev() {
            let lane = Self::first_at(least, lanes.load(&winners.0));
            line = std::hint::select_unpredictable(lane < FLOATS, i * FLOATS + lane, line);
        }
        line * FLOATS + Self::first_at(least, lanes.load(&self.keys[line].0))
    }

    /// Removes the key that [`peek`](Self::peek) finds, and returns its slot.
    #[inline(always)]
    pub fn pop<L: Lanes>(&mut self, lanes: L) -> usize {
        let (slot, far) = (self.peek(lanes), lanes.splat(f32::INFINITY));
        let (line, lane) = (slot / FLOATS, slot % FLOATS);
        let keys = lanes.load(&self.keys[line].0);
        let keys = Self::with(lanes, keys, lane, far);
        self.keys[line].0 = keys.to_array();

        let winners = &mut self.winners[line / FLOATS].0;
        *winners = Self::with(lanes, lanes.load(winners), line % FLOATS, lanes.splat(keys.least()))
            .to_array();
        let mut least = far;
        for winners in &self.winners {
            least = least.min(lanes.load(&winners.0));
        }
        self.least = least.least();
        slot
    }

    /// The first lane of `keys` that is no greater than `least`, or 16.
    #[inline(always)]
    fn first_at<F: Floats>(least: F, keys: F) -> usize {
        F::bits(least.less(keys)).trailing_ones() as usize
    }

    /// `keys` with one lane replaced. Storing just that lane would stall the next load of them all.
    #[inline(always)]
    fn with<L: Lanes>(lanes: L, keys: L::Floats, lane: usize, value: L::Floats) -> L::Floats {
        const SPIKE: [f32; 2 * FLOATS] = {
            let mut spike = [0.0; 2 * FLOATS];
            spike[FLOATS] = 1.0;
            spike
        };
        let spike = SPIKE[FLOATS - lane..].first_chunk().expect("a lane is under 16");
        Floats::select(lanes.splat(0.0).less(lanes.load(spike)), value, keys)
    }
}
