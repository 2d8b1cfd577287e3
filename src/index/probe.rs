//! The scan loop: one query through the lists of one part.

use super::candidates::Candidates;
use super::part::{List, Part};
use super::reach::{Calibration, Reach};
use super::span::{SPAN, Span};
use super::tables::Tables;
use super::walk::{Rounding, Stop, Walk};
use crate::error::Result;
use crate::quantize::Model;
use crate::simd::{self, Lanes};

/// How sure a search must be of its hits.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// It may miss this share of the true ones, on average.
    Miss(f32, &'a Calibration),
    /// It skips only lists that cannot hold one, and rows that seem farther than this share of
    /// their list's worst coding error can explain. At 1 it is exact.
    Bounds(f32),
}

impl Aim<'_> {
    /// The reach for `k` hits, once filters have `refused` some rows. Each of those pushes the hits a
    /// rank deeper, where they are harder to find.
    #[inline]
    fn reach(self, k: usize, refused: usize) -> Reach {
        match self {
            Self::Miss(miss, known) if refused == 0 => known.reach(k, miss),
            Self::Miss(miss, known) => {
                known.reach(k + refused, miss / 2.0).max(known.reach(k, miss / 2.0))
            }
            Self::Bounds(_) => Reach::NEAR,
        }
    }

    /// How much farther than the k-th best a row of `list` may seem, and still be measured.
    #[inline]
    fn margin(self, part: &Part, list: &List, reach: &Reach, rounding: Rounding) -> f32 {
        match self {
            _ if part.kept.is_none() => 0.0,
            Self::Miss(..) => reach.rows * list.error,
            Self::Bounds(share) => {
                share * list.worst_error + rounding.of(list.radius + list.worst_error)
            }
        }
    }
}

/// Buffers that outlive a query, so that it allocates nothing.
#[derive(Default)]
pub struct Probe {
    /// The query in the model's basis.
    point: Vec<f32>,
    residual: Vec<f32>,
    pub walk: Walk,
    /// The lists that true bounds leave open once the walk has ended.
    open: Vec<Stop>,
    tables: Tables,
}

impl Probe {
    /// Turns the query unless its `point` is known, and finds its first list.
    #[inline(always)]
    pub fn start<L: Lanes>(
        &mut self,
        lanes: L,
        model: &Model,
        query: &[f32],
        point: Option<&[f32]>,
    ) -> &[f32] {
        self.point.resize(query.len(), 0.0);
        self.residual.resize(query.len(), 0.0);
        match point {
            Some(point) => self.point.copy_from_slice(point),
            None => model.basis.point(lanes, query, &mut self.residual, &mut self.point),
        }
        self.walk.start(lanes, &model.tree, &self.point);
        &self.point
    }

    /// Visits lists nearest first while they are within reach, and then, if the aim is true bounds,
    /// all others that those leave open. Each list's codes load while the one before is scanned.
    #[inline(always)]
    pub fn run<L: Lanes>(&mut self, lanes: L, found: &mut Candidates, aim: Aim) -> Result<()> {
        let (part, k) = (found.part, found.request.k);
        let (model, lists, bounded) = (part.model(), &*part.lists, matches!(aim, Aim::Bounds(_)));
        self.start(lanes, model, found.request.query, found.request.point);
        self.tables.reset(&model.codebook, bounded);
        self.open.clear();
        let rounding = Rounding::new(lanes, &self.point);
        let (mut reach, mut allowed_for, mut walking) = (aim.reach(k, 0), 0, true);

        let (mut current, mut next) = (None::<Stop>, self.walk.pop(lanes, f32::INFINITY));
        loop {
            if let Some(stop) = next {
                part.prefetch_codes(stop.list as usize);
                if let Some(later) = self.walk.peek(lanes) {
                    part.prefetch_head(later);
                }
            }
            if let Some(stop) = current {
                let list = &lists[stop.list as usize];
                self.visit(lanes, found, stop, list, aim.margin(part, list, &reach, rounding))?;
            }
            if next.is_none() {
                found.settle(lanes)?;
            }
            if found.refused > allowed_for {
                allowed_for = found.refused + found.refused / 2;
                reach = aim.reach(k, allowed_for);
            }

            let kth = found.bound();
            current = next;
            next = match walking {
                true => self.walk.next(lanes, &model.tree, &self.point, &reach, kth),
                false => next_open(lanes, found, &mut self.open)?,
            };
            if current.is_none() && next.is_none() {
                if !(walking && bounded) {
                    return found.finish(lanes);
                }
                self.walk.sweep(lanes, part, &self.point, kth.sqrt(), rounding, &mut self.open);
                walking = false;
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
        let (part, model, number) = (found.part, found.part.model(), stop.list as usize);
        for ((residual, value), centroid) in
            self.residual.iter_mut().zip(&self.point).zip(model.tree.centroid(number))
        {
            *residual = value - centroid;
        }
        self.tables.fill(lanes, &model.codebook, &self.residual, model.scales[number]);
        if found.guessing {
            self.tables.allow_for(list.error, self.residual.len(), model.keeps_lengths);
        }

        let ceiling = |found: &Candidates| (found.bound().sqrt() + margin).powi(2) * 1.0001;
        let originals = part.originals(number)?;
        for first in originals.positions().step_by(SPAN) {
            let mut span = Span::new(part, originals, first)?;

            // Until there are k rows there is no ceiling, so start with the likeliest few.
            if found.bound().is_infinite() {
                span.estimate(lanes, &mut self.tables, stop.distance + list.radius * list.radius);
                while found.bound().is_infinite() && span.any_left() {
                    let limit = span
                        .limit_for(lanes, originals.enough_for(found.lacking() + found.refused));
                    span.offer(lanes, found, &self.tables, limit, margin)?;
                    found.settle(lanes)?;
                }
            }
            if span.any_left() && self.tables.base <= ceiling(found) {
                span.estimate(lanes, &mut self.tables, ceiling(found));
                // The rows of the list before have had this scan's time to arrive.
                found.settle(lanes)?;
                span.offer(lanes, found, &self.tables, self.tables.limit(ceiling(found)), margin)?;
            }
        }
        Ok(())
    }
}

/// Takes the next of the `open` lists whose box may hold a hit.
#[inline(always)]
fn next_open<L: Lanes>(lanes: L, found: &Candidates, open: &mut Vec<Stop>) -> Result<Option<Stop>> {
    let Some(kept) = &found.part.kept else { return Ok(open.pop()) };
    let (query, size) = (found.request.query, 2 * found.request.query.len());
    while let Some(stop) = open.pop() {
        if let [.., later, _, _, _] = open[..] {
            found.part.prefetch_head(later.list as usize);
            simd::prefetch(kept.boxes.address(later.list as usize * size), 4 * size.min(256));
        }
        let start = stop.list as usize * size;
        let (low, high) = kept.boxes.get(start..start + size)?.split_at(query.len());
        if simd::squared_gap(lanes, query, None, low, high) <= found.bound() {
            return Ok(Some(stop));
        }
    }
    Ok(None)
}
