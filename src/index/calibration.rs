//! Measuring the reach that each recall takes.
//!
//! Some of the rows serve as queries. For each of a query's true neighbours, three numbers say how
//! far a search must reach to open its group, scan its list and measure it. The reach for a recall is
//! then read from those numbers, with no trial searches.

use bytemuck::Zeroable;
use rand::RngExt;
use rayon::prelude::*;

use super::part::Part;
use super::probe::{Aim, Probe};
use super::query::Scratch;
use super::reach::{Calibration, DEPTHS, MISSES, Reach, group_unit, list_unit};
use super::request::Request;
use super::walk::{Rounding, Walk};
use crate::cluster::{self, Rng};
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

/// Sums of the same squares in different orders agree to within this factor.
const ROUNDING: f32 = 1.0001;

pub fn calibrate(part: &Part, seed: u64, monitor: &Monitor) -> Result<Option<Box<Calibration>>> {
    // Each list's first number among the originals, and then their count.
    let mut firsts = vec![0];
    for list in 0..part.lists.len() {
        firsts.push(firsts[list] + part.originals(list)?.positions().len());
    }
    let originals = firsts[part.lists.len()];
    if originals <= SMALL {
        return Ok(None);
    }
    let rng = |stream: usize| cluster::rng(seed, (2 << 32) + stream as u64);
    let stage = monitor.stage("calibrating", NEAR[0] + FAR[0])?;
    let examine_all = |counts: [usize; DEPTHS.len()], far: bool| {
        let picks = cluster::sample(&mut rng(far.into()), originals, counts[0]);
        let examined = picks.into_par_iter().enumerate().map(|(number, pick)| {
            let list = firsts.partition_point(|&first| first <= pick) - 1;
            let position = part.lists[list].start as usize + pick - firsts[list];
            let depths = &DEPTHS[..counts.iter().take_while(|&&count| number < count).count()];
            let mut rng = rng(2 + 2 * number + usize::from(far));
            let mut query = stand_in(part, position, &mut rng)?;
            if far {
                displace(part, position, &mut query, &mut rng)?;
            }
            let needs = Scratch::with(|scratch| examine(part, &query, position, depths, scratch));
            stage.advance(1).and(needs)
        });
        examined.collect::<Result<Vec<_>>>()
    };
    let (near, far) = (examine_all(NEAR, false)?, examine_all(FAR, true)?);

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

/// Moves a query half to four times its list's radius away from the rows. The direction is that between
/// two rows with its signs shuffled, so it has the scales of the columns but not their correlations.
fn displace(part: &Part, position: usize, query: &mut [f32], rng: &mut Rng) -> Result<()> {
    let other = rng.random_range(0..part.positions());
    let other = part.vectors(other..other + 1)?;
    let step: Vec<f32> =
        other.iter().zip(&*query).map(|(a, b)| if rng.random() { a - b } else { b - a }).collect();
    let length = step.iter().map(|value| value * value).sum::<f32>().sqrt();
    let distance =
        part.lists[part.list_of(position)].radius * rng.random_range(-1.0..2.0_f32).exp2();
    let share = (distance / length).min(1.0);
    query.iter_mut().zip(step).for_each(|(value, step)| *value += share * step);
    Ok(())
}

/// A query like the row at `position`. A decoded row lies suspiciously close to the centroids, so it
/// gets back as much error as coding took away.
fn stand_in(part: &Part, position: usize, rng: &mut Rng) -> Result<Vec<f32>> {
    let mut query = part.vectors(position..position + 1)?.into_owned();
    if part.kept.is_none() {
        let each = part.lists[part.list_of(position)].error / (query.len() as f32).sqrt();
        query.iter_mut().for_each(|value| *value += if rng.random() { each } else { -each });
    }
    Ok(query)
}

/// The needs of a query's neighbours at each of `depths`, with its `own` row and the copies of
/// that left out, since a new sample is seldom in the index.
fn examine(
    part: &Part,
    query: &[f32],
    own: usize,
    depths: &[usize],
    scratch: &mut Scratch,
) -> Result<Vec<Vec<Reach>>> {
    let (model, deepest) = (part.model(), depths[depths.len() - 1]);
    // In many columns a coding error is never aimed straight at the query, and allowing for that
    // would mean measuring every row.
    let aimed = (4.0 / (query.len() as f32).sqrt()).min(1.0);
    let copies = part.originals(part.list_of(own))?.copies(own);
    scratch.search(part, Request::plain(query, deepest + 1 + copies.len()), Aim::Bounds(aimed))?;
    let is_other = |position: usize| position != own && !copies.contains(&position);
    let others = scratch.shortlist.finish().filter(|&(_, position)| is_other(position as usize));
    let neighbours: Vec<(f32, u32)> = others.take(deepest).collect();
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
