//! The order in which a search visits lists, and when it stops.

use std::ops::Range;

use super::part::Part;
use super::queue::Queue;
use super::reach::{Reach, group_unit, list_unit};
use crate::quantize::{PROBES, Tree};
use crate::simd::{self, FLOATS, Floats, Lanes};

/// A list to visit.
#[derive(Clone, Copy, Default)]
pub struct Stop {
    pub list: u32,
    /// The squared distance to its centroid.
    pub distance: f32,
}

/// How far rounding may move a distance that is worked out in the model's basis. True bounds allow for it.
#[derive(Clone, Copy)]
pub struct Rounding {
    share: f32,
    query_length: f32,
}

impl Rounding {
    #[inline(always)]
    pub fn new<L: Lanes>(lanes: L, point: &[f32]) -> Self {
        let share = f32::EPSILON * (8.0 + 2.0 * (point.len() as f32).sqrt());
        Self { share, query_length: simd::squared_length(lanes, point).sqrt() }
    }

    /// For a sum of the query and of other terms that are `length` long together.
    #[inline]
    pub fn of(self, length: f32) -> f32 {
        self.share * (self.query_length + length)
    }
}

/// Lists nearest first. A group is opened only when it may hold the next one.
#[derive(Default)]
pub struct Walk {
    groups: Queue,
    lists: Queue,
    /// The first list of each line of `lists`.
    lines: Vec<u32>,
    /// The query less a group's centre, padded to whole pairs.
    relative: Vec<[f32; 2]>,
    /// The squared distances to the nearest group, and to the list that the query itself would join.
    pub first_group: f32,
    pub first_list: f32,
    /// The squared distance to the last group that is opened whatever the reach.
    pub last_probe: f32,
    /// How many lists have been handed out.
    rank: usize,
}

impl Walk {
    /// Opens the groups that encoding would, so that a stored row always finds its own list first.
    #[inline(always)]
    pub fn start<L: Lanes>(&mut self, lanes: L, tree: &Tree, point: &[f32]) {
        self.groups.clear();
        self.lists.clear();
        self.lines.clear();
        self.relative.clear();
        self.relative.resize(point.len().div_ceil(2), [0.0; 2]);
        for line in 0..tree.groups().div_ceil(FLOATS) {
            self.groups.push(lanes, tree.group_distances(lanes, point, line), FLOATS);
        }
        self.first_group = self.groups.least();
        for _ in 0..PROBES {
            if self.groups.least().is_finite() {
                self.last_probe = self.groups.least();
                let group = self.groups.pop(lanes);
                self.open(lanes, tree, point, group);
            }
        }
        (self.first_list, self.rank) = (self.lists.least(), 0);
    }

    /// The nearest list not yet visited, unless it is beyond `last`.
    #[inline(always)]
    pub fn pop<L: Lanes>(&mut self, lanes: L, last: f32) -> Option<Stop> {
        let distance = self.lists.least();
        if !distance.is_finite() || distance > last {
            return None;
        }
        self.rank += 1;
        let slot = self.lists.pop(lanes);
        Some(Stop { list: self.list_in(slot), distance })
    }

    /// The list that will come next unless another group is opened first.
    #[inline(always)]
    pub fn peek<L: Lanes>(&self, lanes: L) -> Option<usize> {
        if self.lists.least().is_finite() {
            Some(self.list_in(self.lists.peek(lanes)) as usize)
        } else {
            None
        }
    }

    #[inline]
    fn list_in(&self, slot: usize) -> u32 {
        self.lines[slot / FLOATS] + (slot % FLOATS) as u32
    }

    /// The next list that is within reach, when the k-th best row is at the squared distance `kth`.
    #[inline(always)]
    pub fn next<L: Lanes>(
        &mut self,
        lanes: L,
        tree: &Tree,
        point: &[f32],
        reach: &Reach,
        kth: f32,
    ) -> Option<Stop> {
        // With no k-th row yet there is no end, even to a reach of zero.
        let gap = if kth.is_finite() {
            reach.lists * list_unit(self.first_list, kth, self.rank)
        } else {
            kth
        };
        let last = self.first_list + gap;
        while self.groups.least().is_finite() {
            let within = self.lists.least().min(last);
            if self.groups.least()
                > self.first_group + reach.groups * group_unit(self.first_group, within)
            {
                break;
            }
            let group = self.groups.pop(lanes);
            self.open(lanes, tree, point, group);
        }
        self.pop(lanes, last)
    }

    /// Ends the walk with every list not yet visited whose ball comes within `radius` of the query.
    /// Those of the nearest groups come last.
    #[inline(always)]
    pub fn sweep<L: Lanes>(
        &mut self,
        lanes: L,
        part: &Part,
        point: &[f32],
        radius: f32,
        rounding: Rounding,
        stops: &mut Vec<Stop>,
    ) {
        let tree = &part.model().tree;
        for (group, extent) in part.extents.iter().enumerate() {
            let distance = self.groups.keys()[group / FLOATS].0[group % FLOATS];
            if distance.is_finite() && distance <= touching(radius + rounding.of(*extent), *extent)
            {
                self.open(lanes, tree, point, group);
            }
        }
        let lists = &*part.lists;
        for (keys, &first) in self.lists.keys().iter().zip(&self.lines).rev() {
            let radius = radius + rounding.of(part.extents[tree.group_of(first as usize)]);
            let mut left = L::Floats::bits(lanes.load(&keys.0).less(lanes.splat(f32::INFINITY)));
            while left != 0 {
                let lane = left.trailing_zeros();
                left &= left - 1;
                let (list, distance) = (first + lane, keys.0[lane as usize]);
                if distance <= touching(radius, lists[list as usize].radius) {
                    stops.push(Stop { list, distance });
                }
            }
        }
    }

    #[inline(always)]
    fn open<L: Lanes>(&mut self, lanes: L, tree: &Tree, point: &[f32], group: usize) {
        let relative = self.relative.as_flattened_mut();
        for ((relative, value), centre) in relative.iter_mut().zip(point).zip(tree.centre(group)) {
            *relative = value - centre;
        }
        let (mut lists, mut blocks) = (tree.lists_of(group), tree.blocks(group));
        // Several blocks at once hide each other's latency.
        while L::ROOMY && lists.len() > 2 * FLOATS {
            self.queue_blocks::<L, 3>(lanes, &mut lists, &mut blocks);
        }
        while !lists.is_empty() {
            self.queue_blocks::<L, 1>(lanes, &mut lists, &mut blocks);
        }
    }

    /// Queues the lists of `N` blocks, and moves past them.
    #[inline(always)]
    fn queue_blocks<L: Lanes, const N: usize>(
        &mut self,
        lanes: L,
        lists: &mut Range<usize>,
        blocks: &mut &[[u32; FLOATS]],
    ) {
        for distances in Tree::list_distances::<L, N>(lanes, &self.relative, blocks) {
            self.lists.push(lanes, distances, lists.len());
            self.lines.push(lists.start as u32);
            lists.start += FLOATS;
        }
        *blocks = &blocks[N * self.relative.len()..];
    }
}

/// The squared distance between the centres of two balls that touch, with room for rounding.
#[inline]
fn touching(a: f32, b: f32) -> f32 {
    (a + b) * (a + b) * 1.001
}
