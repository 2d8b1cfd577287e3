//! The scan loop: one query through the lists of one part.

use std::ops::Range;

use super::candidates::Candidates;
use super::part::List;
use super::reach::{Calibration, Reach};
use super::scan::Tables;
use super::walk::{Rounding, Stop, Walk};
use crate::error::Result;
use crate::quantize::Model;
use crate::simd::{self, BYTES, Bytes, Lanes};

/// Blocks that are estimated at once. Longer lists take several such spans.
const SPAN: usize = 16;

/// How sure a search must be of its hits.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// It may miss this share of the true ones, on average.
    Miss(f32, &'a Calibration),
    /// It skips only lists that cannot hold one, and rows that seem farther than this share of
    /// their list's worst coding error can explain. At 1 it is exact.
    Bounds(f32),
}

/// Buffers that outlive a query, so that it allocates nothing.
#[derive(Default)]
pub struct Probe {
    /// The query in the model's basis.
    point: Vec<f32>,
    residual: Vec<f32>,
    pub walk: Walk,
    stops: Vec<Stop>,
    tables: Tables,
}

impl Probe {
    /// Turns the query, and finds its first list.
    #[inline(always)]
    pub fn start<L: Lanes>(&mut self, lanes: L, model: &Model, query: &[f32]) -> &[f32] {
        self.point.resize(query.len(), 0.0);
        self.residual.resize(query.len(), 0.0);
        model.basis.point(lanes, query, &mut self.residual, &mut self.point);
        self.walk.start(lanes, &model.tree, &self.point);
        &self.point
    }

    /// Visits lists nearest first while they are within reach, and then, if the aim is true bounds,
    /// all others that those leave open. Each list's codes load while the one before is scanned.
    #[inline(always)]
    pub fn run<L: Lanes>(&mut self, lanes: L, found: &mut Candidates, aim: Aim) -> Result<()> {
        let (part, k) = (found.part, found.request.k);
        let (model, lists) = (part.model(), &*part.lists);
        self.start(lanes, model, found.request.query);
        self.tables.reset(&model.codebook, matches!(aim, Aim::Bounds(_)));
        let rounding = Rounding::new(lanes, &self.point);
        let mut reach = match aim {
            Aim::Miss(miss, calibration) => calibration.reach(k, miss),
            Aim::Bounds(_) => Reach::NEAR,
        };

        let mut refused = 0;
        let mut sweep: Option<Range<usize>> = None;
        let mut next = self.walk.pop(lanes, f32::INFINITY);
        let mut current: Option<Stop> = None;
        loop {
            if let Some(stop) = next {
                part.prefetch_list(stop.list as usize);
            }
            if let Some(stop) = current {
                let list = &lists[stop.list as usize];
                let margin = match aim {
                    _ if part.kept.is_none() => 0.0,
                    Aim::Miss(..) => reach.rows * list.error,
                    Aim::Bounds(share) => {
                        share * list.worst_error + rounding.of(list.radius + list.worst_error)
                    }
                };
                self.visit(lanes, found, stop, list, margin)?;
            }
            if next.is_none() {
                found.settle(lanes)?;
            }
            // Each row refused pushes the hits one rank deeper, where they are harder to find.
            if let Aim::Miss(miss, calibration) = aim
                && found.refused > refused
            {
                refused = found.refused + found.refused / 2;
                reach = calibration
                    .reach(k + refused, miss / 2.0)
                    .max(calibration.reach(k, miss / 2.0));
            }

            current = next;
            let bound = found.shortlist.bound();
            if sweep.is_none() {
                next = self.walk.next(lanes, &model.tree, &self.point, &reach, bound);
                if next.is_none() && current.is_none() && matches!(aim, Aim::Bounds(_)) {
                    self.stops.clear();
                    self.walk.sweep(
                        lanes,
                        part,
                        &self.point,
                        bound.sqrt(),
                        rounding,
                        &mut self.stops,
                    );
                    sweep = Some(0..self.stops.len());
                }
            }
            if let Some(left) = &mut sweep {
                next = next_in_sweep(lanes, found, &self.stops, left)?;
            }
            if next.is_none() && current.is_none() {
                return Ok(());
            }
        }
    }

    /// Offers the rows of a list that seem within `margin` of being hits.
    #[inline(always)]
    fn visit<L: Lanes>(
        &mut self,
        lanes: L,
        found: &mut Candidates,
        stop: Stop,
        list: &List,
        margin: f32,
    ) -> Result<()> {
        let (model, bytes) = (found.part.model(), found.part.code_bytes());
        let number = stop.list as usize;
        for ((residual, value), centroid) in
            self.residual.iter_mut().zip(&self.point).zip(model.tree.centroid(number))
        {
            *residual = value - centroid;
        }
        self.tables.fill(lanes, &model.codebook, &self.residual, model.scales[number]);

        let ceiling =
            |found: &Candidates| (found.shortlist.bound().sqrt() + margin).powi(2) * 1.0001;
        let positions = list.positions();
        for first in positions.clone().step_by(SPAN * BYTES) {
            let rows = (positions.end - first).min(SPAN * BYTES);
            let codes = found.part.codes.get(first * bytes..(first + rows) * bytes + BYTES)?;
            let mut span = Span::new(first, rows, codes);

            // Until there are k rows there is no ceiling, so start with the likeliest few.
            if found.shortlist.bound().is_infinite() {
                span.estimate(lanes, &mut self.tables, stop.distance + list.radius * list.radius);
                while found.shortlist.bound().is_infinite() && span.any_left() {
                    let limit = span.limit_for(lanes, found.shortlist.lacking() + found.refused);
                    span.offer(lanes, found, &self.tables, limit)?;
                    found.settle(lanes)?;
                }
            }
            if span.any_left() && self.tables.base <= ceiling(found) {
                span.estimate(lanes, &mut self.tables, ceiling(found));
                // The rows of the list before have had this scan's time to arrive.
                found.settle(lanes)?;
                span.offer(lanes, found, &self.tables, self.tables.limit(ceiling(found)))?;
            }
        }
        Ok(())
    }
}

/// The next of `stops` whose box may hold a hit.
#[inline(always)]
fn next_in_sweep<L: Lanes>(
    lanes: L,
    found: &Candidates,
    stops: &[Stop],
    left: &mut Range<usize>,
) -> Result<Option<Stop>> {
    let Some(kept) = &found.part.kept else { return Ok(left.next().map(|at| stops[at])) };
    let (query, size) = (found.request.query, 2 * found.request.query.len());
    for at in left {
        if let Some(ahead) = stops.get(at + 4) {
            simd::prefetch(kept.boxes.address(ahead.list as usize * size), 4 * size.min(256));
        }
        let start = stops[at].list as usize * size;
        let (low, high) = kept.boxes.get(start..start + size)?.split_at(query.len());
        if simd::squared_gap(lanes, query, None, low, high) <= found.shortlist.bound() {
            return Ok(Some(stops[at]));
        }
    }
    Ok(None)
}

/// Up to [`SPAN`] blocks of a list.
struct Span<'a> {
    first: usize,
    rows: usize,
    codes: &'a [u8],
    estimates: [[u8; BYTES]; SPAN],
    /// The rows of each block that have not been offered.
    left: [u64; SPAN],
}

impl<'a> Span<'a> {
    #[inline(always)]
    fn new(first: usize, rows: usize, codes: &'a [u8]) -> Self {
        let mut left = [u64::MAX; SPAN];
        left[(rows - 1) / BYTES] >>= rows.wrapping_neg() % BYTES;
        Self { first, rows, codes, estimates: [[0; BYTES]; SPAN], left }
    }

    #[inline(always)]
    fn blocks(&self) -> usize {
        self.rows.div_ceil(BYTES)
    }

    #[inline(always)]
    fn any_left(&self) -> bool {
        self.left[..self.blocks()].iter().any(|&left| left != 0)
    }

    #[inline(always)]
    fn estimate<L: Lanes>(&mut self, lanes: L, tables: &mut Tables, ceiling: f32) {
        tables.round(lanes, ceiling);
        tables.estimate(lanes, self.codes, self.rows, &mut self.estimates);
    }

    /// The rows of a block that are left and have estimates up to `limit`.
    #[inline(always)]
    fn within<L: Lanes>(&self, lanes: L, block: usize, limit: u8) -> u64 {
        lanes.load_bytes(&self.estimates[block]).at_most(lanes.splat_byte(limit)) & self.left[block]
    }

    /// The lowest limit that lets `wanted` more rows through, found bit by bit.
    #[inline(always)]
    fn limit_for<L: Lanes>(&self, lanes: L, wanted: usize) -> u8 {
        let mut limit = u8::MAX;
        for bit in (0..8).rev() {
            let (lower, mut count) = (limit ^ 1 << bit, 0);
            for block in 0..self.blocks() {
                count += self.within(lanes, block, lower).count_ones() as usize;
            }
            limit = std::hint::select_unpredictable(count >= wanted.max(1), lower, limit);
        }
        limit
    }

    #[inline(always)]
    fn offer<L: Lanes>(
        &mut self,
        lanes: L,
        found: &mut Candidates,
        tables: &Tables,
        limit: u8,
    ) -> Result<()> {
        for block in 0..self.blocks() {
            let mut chosen = self.within(lanes, block, limit);
            self.left[block] &= !chosen;
            while chosen != 0 {
                let (start, lane) = (block * BYTES, chosen.trailing_zeros() as usize);
                chosen &= chosen - 1;
                let position = self.first + start + lane;
                if !found.allow(position)? {
                    continue;
                }
                if found.part.kept.is_some() {
                    found.enqueue(position);
                } else {
                    let code = &self.codes[start * found.part.code_bytes() + lane..];
                    found.shortlist.offer(
                        tables.distance(code, BYTES.min(self.rows - start)),
                        position as u32,
                    );
                }
            }
        }
        Ok(())
    }
}
