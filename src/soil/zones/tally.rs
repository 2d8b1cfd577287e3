//! Counting the distinct zonings that the starts end in, in bounded memory.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Variant;

/// How many of the best and of the most common zonings are reported.
const REPORTED: usize = 100;
/// How many distinct zonings are counted at once.
const COUNTED: usize = 1 << 15;

/// A distinct zoning in a [`Tally`]. [`Zones::zoning`](super::Zones::zoning) gives its labels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The form of its covariances.
    pub variant: Variant,
    /// The points in each zone, largest first.
    pub sizes: Vec<usize>,
    /// The Bayesian information criterion. Higher is better.
    pub bic: f64,
    /// How many starts ended in it.
    pub count: usize,
    /// The start that found it.
    pub(super) start: usize,
    /// A hash of which points share a zone.
    pub(super) fingerprint: u64,
}

/// A rise of the best score.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// How many starts, for each variant and zone count, it took.
    pub starts: usize,
    /// The best BIC from then on.
    pub bic: f64,
}

/// What the starts of one variant and zone count ended in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// The form of the covariances.
    pub variant: Variant,
    /// The number of zones.
    pub zones: usize,
    /// The starts made.
    pub starts: usize,
    /// The starts set aside for a zone that is too small or a singular covariance.
    pub degenerate: usize,
    /// The 100 best zonings, best first. Their counts are exact.
    pub best: Vec<Candidate>,
    /// The 100 most common zonings, most common first. Their counts are exact up to 32,768
    /// distinct zonings. Past that the rarest are forgotten, so a count can fall short.
    pub common: Vec<Candidate>,
    /// Each rise of the best score, in order.
    pub records: Vec<Record>,
}

/// A [`Tally`] in the making. It takes the starts in order.
pub(super) struct Counter {
    tally: Tally,
    seen: HashMap<u64, Candidate>,
}

impl Counter {
    pub fn new(variant: Variant, zones: usize) -> Self {
        let (best, common, records) = Default::default();
        let tally = Tally { variant, zones, starts: 0, degenerate: 0, best, common, records };
        Self { tally, seen: HashMap::new() }
    }

    /// Counts the next start, which is `None` if degenerate.
    pub fn add(&mut self, outcome: Option<Candidate>) {
        let Tally { starts, degenerate, best, records, .. } = &mut self.tally;
        *starts += 1;
        let Some(found) = outcome else { return *degenerate += 1 };

        if let Some(known) = best.iter_mut().find(|known| known.fingerprint == found.fingerprint) {
            known.count += 1;
        } else if best.get(REPORTED - 1).is_none_or(|last| found.bic > last.bic) {
            let rank = best.partition_point(|better| better.bic >= found.bic);
            if rank == 0 {
                records.push(Record { starts: *starts, bic: found.bic });
            }
            best.insert(rank, found.clone());
            best.truncate(REPORTED);
        }

        self.seen.entry(found.fingerprint).and_modify(|known| known.count += 1).or_insert(found);
        if self.seen.len() > COUNTED {
            let kept = self.take_most_common(COUNTED / 2);
            self.seen.extend(kept.into_iter().map(|known| (known.fingerprint, known)));
        }
    }

    pub fn finish(mut self) -> Tally {
        self.seen.extend(self.tally.best.iter().map(|exact| (exact.fingerprint, exact.clone())));
        Tally { common: self.take_most_common(REPORTED), ..self.tally }
    }

    fn take_most_common(&mut self, keep: usize) -> Vec<Candidate> {
        let mut all: Vec<Candidate> = self.seen.drain().map(|(_, known)| known).collect();
        all.sort_unstable_by_key(|known| (Reverse(known.count), known.start));
        all.drain(..keep.min(all.len())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_rare_zonings_leaves_the_best_and_the_common_counted() {
        let variant = Variant::FullUntied;
        let mut counter = Counter::new(variant, 2);
        for start in 0..100_000 {
            let (fingerprint, bic) = match start {
                _ if start % 10 == 3 => (0, -1e9),
                50_000 | 99_999 => (1, 5.0),
                _ => (2 + start as u64, -(start as f64)),
            };
            let sizes = Vec::new();
            counter.add(Some(Candidate { variant, sizes, bic, count: 1, start, fingerprint }));
            assert!(counter.seen.len() <= COUNTED);
        }
        let Tally { best, common, records, .. } = counter.finish();
        assert_eq!((best.len(), best[0].bic, best[0].count, best[1].bic), (100, 5.0, 2, 0.0));
        assert_eq!((common.len(), common[0].count, common[1].count), (100, 10_000, 2));
        assert_eq!(records, [Record { starts: 1, bic: 0.0 }, Record { starts: 50_001, bic: 5.0 }]);
    }
}
