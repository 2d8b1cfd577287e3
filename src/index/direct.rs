//! Searches that measure rows without looking at codes.

use super::candidates::Candidates;
use super::part::Kept;
use super::queue::Queue;
use crate::error::Result;
use crate::simd::{self, FLOATS, Lanes};

/// Measures the rows at `positions`, none of which has been removed.
#[inline(always)]
pub fn search_few<L: Lanes>(lanes: L, found: &mut Candidates, positions: &[usize]) -> Result<()> {
    let part = found.part;
    let point = part.kept.is_none().then(|| part.model().basis.points(found.request.query));
    for positions in positions.chunks(32) {
        for &position in positions {
            if !found.passes_filter(position)? {
                continue;
            }
            if let Some(point) = &point {
                let squared = simd::squared_distance(lanes, point, &part.decoded(position)?);
                found.shortlist.offer(squared, position as u32);
            }
            found.enqueue(position);
        }
        found.settle(lanes)?;
    }
    Ok(())
}

/// Measures the rows of each list whose box may hold a hit, nearest box first.
///
/// Weights stretch the columns, which the model's rotation has mixed, so its tables are no use. Boxes
/// lie along the columns, and stay boxes.
#[inline(always)]
pub fn search_boxes<L: Lanes>(
    lanes: L,
    found: &mut Candidates,
    kept: &Kept,
    queue: &mut Queue,
) -> Result<()> {
    let (request, part) = (found.request, found.part);
    let columns = request.query.len();
    queue.clear();
    for boxes in kept.boxes.all()?.chunks(FLOATS * 2 * columns) {
        let mut gaps = [f32::INFINITY; FLOATS];
        for (gap, bounds) in gaps.iter_mut().zip(boxes.chunks_exact(2 * columns)) {
            let (low, high) = bounds.split_at(columns);
            *gap = simd::squared_gap(lanes, request.query, request.weights, low, high);
        }
        queue.push(lanes, lanes.load(&gaps), FLOATS);
    }
    while queue.least().is_finite() && queue.least() <= found.shortlist.bound() {
        let originals = part.originals(queue.pop(lanes))?;
        let positions = originals.positions();
        let rows = kept.vectors.get(positions.start * columns..positions.end * columns)?;
        for (position, row) in positions.zip(rows.chunks_exact(columns)) {
            let squared = request.measure(lanes, row);
            if squared <= found.shortlist.bound() {
                found.offer_alike(squared, position, originals.copies(position))?;
            }
        }
    }
    Ok(())
}
