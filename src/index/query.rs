//! One query from start to finish, on the back end in use.

use std::cell::Cell;

use super::added::Added;
use super::candidates::{Candidates, Waiting};
use super::direct::{search_boxes, search_few};
use super::part::Part;
use super::probe::{Aim, Probe};
use super::queue::Queue;
use super::request::Request;
use super::subset::Subset;
use crate::error::Result;
use crate::hit::{Hit, Shortlist};
use crate::simd::{self, Kernel, Lanes};

/// Everything that a query writes to.
#[derive(Default)]
pub struct Scratch {
    pub probe: Probe,
    pub shortlist: Shortlist,
    waiting: Waiting,
    boxes: Queue,
}

impl Scratch {
    /// Lends this thread's. A search inside a predicate finds it gone, and makes another.
    pub fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
        let mut scratch = SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = work(&mut scratch);
        let _ = SCRATCH.try_with(|slot| slot.set(Some(scratch)));
        result
    }

    /// Fills the shortlist with positions in `part`.
    pub fn search(&mut self, part: &Part, request: Request, aim: Aim) -> Result<()> {
        simd::run(PartSearch { scratch: self, part, request, aim })
    }

    /// Appends the hits in `part`, nearest first but for ties.
    pub fn hits(
        &mut self,
        part: &Part,
        request: Request,
        aim: Aim,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        self.search(part, request, aim)?;
        let found = self.shortlist.finish();
        hits.reserve(found.len());
        for (squared, position) in found {
            hits.push(Hit {
                id: part.ids.by_position.at(position as usize)?,
                distance: squared.sqrt(),
            });
        }
        Ok(())
    }
}

struct PartSearch<'a> {
    scratch: &'a mut Scratch,
    part: &'a Part,
    request: Request<'a>,
    aim: Aim<'a>,
}

impl Kernel for PartSearch<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Result<()> {
        let Self { scratch: Scratch { probe, shortlist, waiting, boxes }, part, request, aim } =
            self;
        let mut guessing = pays_to_guess(part, &request, aim);
        loop {
            let mut found = Candidates::new(part, request, shortlist, waiting, guessing);
            match (request.subset, &part.kept) {
                (Some(Subset::Few(positions)), _) => {
                    return search_few(lanes, &mut found, positions);
                }
                (_, Some(kept)) if request.weights.is_some() => {
                    return search_boxes(lanes, &mut found, kept, boxes);
                }
                _ => probe.run(lanes, &mut found, aim)?,
            }
            if !found.misguessed() {
                return Ok(());
            }
            guessing = false;
        }
    }
}

/// Measuring rows as they turn up costs three to five for each hit, and waiting until the end under two.
/// Waiting has more to keep track of, so it pays only if the hits hold many values.
///
/// A wrong guess means searching again, and a filter must not be asked twice about a row.
#[inline]
fn pays_to_guess(part: &Part, request: &Request, aim: Aim) -> bool {
    let (k, columns) = (request.k, request.query.len());
    let possible = matches!(aim, Aim::Miss(..)) && part.kept.is_some() && request.filter.is_none();
    possible && k >= 4 && columns >= 32 && k * columns >= 2560
}

/// Appends the loose rows that are within the request's bound.
pub struct LooseSearch<'a> {
    pub added: &'a Added,
    pub request: Request<'a>,
    pub hits: &'a mut Vec<Hit>,
}

impl Kernel for LooseSearch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { added, request, hits } = self;
        let rows = added.vectors.chunks_exact(request.query.len());
        for (position, (&id, row)) in added.ids.iter().zip(rows).enumerate() {
            let squared = request.measure(lanes, row);
            if squared <= request.bound
                && request.subset.is_none_or(|subset| subset.contains(position))
                && request.filter.is_none_or(|filter| filter(id))
            {
                hits.push(Hit { id, distance: squared.sqrt() });
            }
        }
    }
}
