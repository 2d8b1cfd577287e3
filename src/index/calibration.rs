//! Measuring the reach that each recall takes.
//!
//! Some of the rows serve as queries. For each of a query's true neighbours, three numbers say how
//! far a search must reach to open its group, scan its list and measure it. The reach for a recall is
//! then read from those numbers, with no trial searches.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::part::Part;
use super::probe::{Aim, Probe};
use super::query::Scratch;
use super::reach::{Calibration, DEPTHS, MISSES, Reach, group_unit, list_unit};
use super::request::Request;
use super::stand_ins::StandIn;
use super::walk::{Rounding, Walk};
use crate::cluster;
use crate::error::Result;
use crate::progress::Monitor;
use crate::quantize::Model;
use crate::simd::{self, Kernel, Lanes};

/// A part of up to this many rows, not counting copies, is searched exactly, which takes no longer.
const SMALL: usize = 4096;

/// The queries for each of [`DEPTHS`]. Deep ones cost more, and each says more.
const NEAR: [usize; 4] = [1536, 1024, 256, 64];

/// The same for queries that are unlike every row, as those from another region are.
const FAR: [usize; 4] = [384, 256, 64, 16];

/// How much more those may miss.
const FAR_ALLOWANCE: f32 = 0.01;

/// The neighbours of a query that are examined for each depth, evenly spread.
const EXAMINED: usize = 25;

/// The most rows that a search looks past in a clump. A larger one has lists of its own.
const CLUMP: usize = 400;

/// Sums of the same squares in different orders agree to within this factor.
const ROUNDING: f32 = 1.0001;

pub fn calibrate(part: &Part, seed: u64, monitor: &Monitor) -> Result<Option<Box<Calibration>>> {
    if (0..part.lists.len()).map(|list| part.scanned(list)).sum::<usize>() <= SMALL {
        return Ok(None);
    }
    let rng = |stream: u64| cluster::rng(seed, (2 << 32) + stream);
    let stage = monitor.stage("calibrating", NEAR[0] + FAR[0])?;
    let examine_all = |stand_ins: Vec<StandIn>, counts: [usize; DEPTHS.len()]| {
        let examined = stand_ins.into_par_iter().enumerate().map(|(number, stand_in)| {
            let depths = &DEPTHS[..counts.iter().take_while(|&&count| number < count).count()];
            let needs = Scratch::with(|scratch| examine(part, &stand_in, depths, scratch));
            stage.advance(1).and(needs)
        });
        examined.collect::<Result<Vec<_>>>()
    };
    let near = examine_all(StandIn::near(part, NEAR[0], &mut rng(0))?, NEAR)?;
    let far = examine_all(StandIn::far(part, FAR[0], &mut rng(1))?, FAR)?;

    let mut calibration = Calibration::zeroed();
    calibration.0.par_iter_mut().enumerate().for_each(|(level, reaches)| {
        let [near, far]: [Vec<Reach>; 2] = [&near, &far].map(|queries| {
            queries.iter().filter_map(|query| query.get(level)).flatten().copied().collect()
        });
        let reach = |needs, miss| reach_for(needs, miss, part.columns());
        *reaches = MISSES.map(|miss| reach(&near, miss).max(reach(&far, miss + FAR_ALLOWANCE)));
    });
    Ok(Some(Box::new(calibration)))
}

/// The `count` nearest rows that `stand_in` sees, as squared distances and positions.
fn neighbours(
    part: &Part,
    stand_in: &StandIn,
    count: usize,
    scratch: &mut Scratch,
) -> Result<Vec<(f32, u32)>> {
    // In many columns a coding error is never aimed straight at the query, and allowing for that
    // would mean measuring every row.
    let aimed = (4.0 / (part.columns() as f32).sqrt()).min(1.0);
    let mut seen = Vec::new();
    for unseen in [1, CLUMP] {
        let request = Request::plain(&stand_in.query, count + unseen + stand_in.copies.len());
        scratch.search(part, request, Aim::Bounds(aimed))?;
        let found = scratch.shortlist.finish();
        seen = found
            .filter(|&(squared, at)| stand_in.sees(squared, at as usize))
            .take(count)
            .collect();
        if seen.len() == count {
            break;
        }
    }
    Ok(seen)
}

/// The needs of a query's neighbours at each of `depths`.
fn examine(
    part: &Part,
    stand_in: &StandIn,
    depths: &[usize],
    scratch: &mut Scratch,
) -> Result<Vec<Vec<Reach>>> {
    let (model, query) = (part.model(), &stand_in.query);
    let neighbours = neighbours(part, stand_in, depths[depths.len() - 1], scratch)?;
    let homes: Vec<usize> =
        neighbours.iter().map(|&(_, position)| part.list_of(position as usize)).collect();
    let (point, passed, rounding) =
        simd::run(Rehearsal { probe: &mut scratch.probe, model, query, homes: &homes });
    let Walk { first_list, first_group, last_probe, .. } = scratch.probe.walk;

    let need = |kth: f32, neighbour: usize| {
        let from_query = |other: &[f32]| simd::plain_squared_distance(&point, other);
        let (position, home) = (neighbours[neighbour].1 as usize, homes[neighbour]);
        // The walk rounds differently, which matters if the query is all but on the centroid.
        let at_least = |other| (from_query(other).sqrt() - rounding.of(0.0)).max(0.0).powi(2);
        let list = at_least(model.tree.centroid(home));
        let group = at_least(model.tree.centre(model.tree.group_of(home)));
        let rank = passed.partition_point(|&other| other * ROUNDING < list);
        let excess = from_query(&part.decoded(position)?).sqrt() - kth.sqrt();
        Ok(Reach {
            lists: ratio(list - first_list * ROUNDING, list_unit(first_list, kth, rank)),
            groups: if group > last_probe * ROUNDING {
                ratio(group - first_group, group_unit(first_group, list))
            } else {
                0.0
            },
            rows: if part.kept.is_some() { ratio(excess, part.lists[home].error) } else { 0.0 },
        })
    };
    let at_depth = |&depth: &usize| {
        let count = depth.min(neighbours.len());
        let spread = (0..count).rev().skip(depth / EXAMINED / 2).step_by(depth.div_ceil(EXAMINED));
        spread.map(|neighbour| need(neighbours[count - 1].0, neighbour)).collect()
    };
    depths.iter().map(at_depth).collect()
}

/// `part / whole`, but never negative, infinite or NaN.
fn ratio(part: f32, whole: f32) -> f32 {
    if part > 0.0 { (part / whole).min(1e6) } else { 0.0 }
}

/// A reach that leaves no more than `miss` of the needs unmet. Lists cost the most to widen, so they
/// get most of the misses, until rows have so many `columns` that measuring them costs as much.
fn reach_for(needs: &[Reach], miss: f32, columns: usize) -> Reach {
    let for_rows = (columns as f32 / 1000.0).clamp(0.22, 0.4);
    let mut met = needs.to_vec();
    let mut cut = |share: f32, need: fn(&Reach) -> f32| {
        let unmet = (share * miss * needs.len() as f32) as usize;
        let Some(last) = met.len().checked_sub(unmet + 1) else { return 0.0 };
        met.select_nth_unstable_by(last, |a, b| need(a).total_cmp(&need(b)));
        met.truncate(last + 1);
        need(&met[last])
    };
    Reach {
        lists: cut(0.92 - for_rows, |need| need.lists),
        groups: cut(0.08, |need| need.groups),
        rows: cut(for_rows, |need| need.rows),
    }
}

/// Walks as a search would until it has passed `homes`, and gives the query in the model's basis, the
/// sorted squared distances of the lists passed, and the query's rounding.
struct Rehearsal<'a> {
    probe: &'a mut Probe,
    model: &'a Model,
    query: &'a [f32],
    homes: &'a [usize],
}

impl Kernel for Rehearsal<'_> {
    type Output = (Vec<f32>, Vec<f32>, Rounding);

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Self::Output {
        let Self { probe, model, query, homes } = self;
        let point = probe.start(lanes, model, query, None).to_vec();
        let mut farthest: f32 = 0.0;
        for &home in homes {
            farthest =
                farthest.max(simd::squared_distance(lanes, &point, model.tree.centroid(home)));
        }
        let (reach, mut passed) = (Reach { groups: 1.0, ..Reach::NEAR }, Vec::new());
        while let Some(stop) = probe.walk.next(lanes, &model.tree, &point, &reach, f32::INFINITY)
            && stop.distance < farthest
        {
            passed.push(stop.distance);
        }
        passed.sort_unstable_by(f32::total_cmp);
        let rounding = Rounding::new(lanes, &point);
        (point, passed, rounding)
    }
}
