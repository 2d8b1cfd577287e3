//! From seeds to the best windows that do not overlap.

use std::collections::{BinaryHeap, HashSet};

use rayon::prelude::*;

use super::lattice::Window;
use super::screen::{Screen, Seed};
use super::slide::{Match, Slider};

/// The windows that are slid at a time: so many for each region still wanted, and so many more.
const SLID: (usize, usize) = (6, 40);
/// Fewer are slid if they would have more cells than this.
const SLID_CELLS: usize = 1 << 19;
/// About the most cells that are read in search of an exact copy.
const SCANNED_CELLS: usize = 1 << 24;

/// Slides the most promising windows, and takes the best that do not overlap, until there are `k`.
pub(super) fn choose(
    k: usize,
    query: Window,
    screen: &Screen<'_>,
    mut slider: Slider<'_>,
) -> Vec<Match> {
    let (seeds, block) = (screen.seeds(), screen.block());
    let mut found = scan_for_copies(&seeds, query, screen, &slider);
    let (mut seeds, mut chosen) = (BinaryHeap::from(seeds), Vec::new());
    while chosen.len() < k && !seeds.is_empty() {
        let wanted = k - chosen.len();
        let affordable = (SLID_CELLS / (query.width * query.height)).max(2 * wanted);
        let batch = draw(&mut seeds, affordable.min(SLID.0 * wanted + SLID.1), |seed| {
            screen.corners(seed, query).into_iter().find(|&window| slider.is_free(window))
        });
        found.par_extend(batch.into_par_iter().map(|window| slider.slide(window, block)));
        found.sort_by(Match::order);
        for next in found.drain(..) {
            if chosen.len() < k && next.divergence <= 1.0 && slider.is_free(next.window) {
                slider.taken.push(next.window);
                chosen.push(next);
            }
        }
    }
    chosen.sort_by(Match::order);
    chosen
}

/// Tries every window of the seeds that may be copies, as sliding can stop short of one.
fn scan_for_copies(
    seeds: &[Seed],
    query: Window,
    screen: &Screen<'_>,
    slider: &Slider<'_>,
) -> Vec<Match> {
    let block = screen.block();
    let mut suspects: Vec<Seed> = seeds.iter().copied().filter(|seed| seed.may_be_copy).collect();
    suspects.sort_unstable_by(|a, b| b.cmp(a));
    // A step reads two edges of the window, and its logarithms cost about as much as 64 cells.
    suspects.truncate(SCANNED_CELLS / (block[0] * block[1] * (2 * query.width + 64)));
    suspects
        .par_iter()
        .filter_map(|seed| slider.scan(screen.corners(*seed, query)[0], block))
        .collect()
}

/// Takes up to `amount` of the best free windows from `seeds`.
///
/// Neighbours would slide to the same place, so all but the best of them stay for the next draw.
fn draw(
    seeds: &mut BinaryHeap<Seed>,
    amount: usize,
    free_window: impl Fn(Seed) -> Option<Window>,
) -> Vec<Window> {
    let (mut drawn, mut waiting, mut spots) = (Vec::new(), Vec::new(), HashSet::new());
    while drawn.len() < amount
        && let Some(seed) = seeds.pop()
    {
        let Some(window) = free_window(seed) else { continue };
        if spots.insert((2 * window.left / window.width, 2 * window.top / window.height)) {
            drawn.push(window);
        } else {
            waiting.push(seed);
        }
    }
    seeds.extend(waiting);
    drawn
}
