//! The search for analogs, with its limits on where they lie.

use super::novelty::{Home, Yardstick};
use super::query::Resolved;
use super::spacing::Spacing;
use super::{Analog, Analogs, Atlas, Query};
use crate::error::{Error, Result};
use crate::hit::Hit;
use crate::soil::{Area, Disc, Place, Survey};

/// An area of up to this many cells has its rows listed, sooner than sought among all.
const FEW_CELLS: usize = 1 << 14;

/// A search for analogs, as begun by [`Atlas::analogs`].
///
/// Limits act inside the search, so `k` hits come back unless fewer rows qualify. Under a limit,
/// rows without coordinates do not.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct AnalogSearch<'a> {
    atlas: &'a Atlas,
    k: usize,
    beyond: f64,
    spacing: f64,
    area: Option<&'a Area>,
    exact: bool,
}

impl<'a> AnalogSearch<'a> {
    pub(super) fn new(atlas: &'a Atlas, k: usize) -> Self {
        Self { atlas, k, beyond: 0.0, spacing: 0.0, area: None, exact: false }
    }

    /// Keeps hits at least `km` from the query, which must then be a place or a row that has one.
    pub fn beyond(mut self, km: f64) -> Self {
        self.beyond = km;
        self
    }

    /// Keeps hits at least `km` apart: each is the best row that far from all better hits.
    pub fn spacing(mut self, km: f64) -> Self {
        self.spacing = km;
        self
    }

    /// Keeps hits inside a box, polygon or hemisphere.
    pub fn within(mut self, area: &'a Area) -> Self {
        self.area = Some(area);
        self
    }

    /// Gives what brute force would. By default a hundredth of the best rows may be missed.
    /// Distances are exact either way.
    pub fn exact(mut self) -> Self {
        self.exact = true;
        self
    }

    /// Runs the search on the caller's thread.
    ///
    /// # Errors
    /// If the place is far from any data, the row has none, the recipe cannot take the sample, a
    /// limit is negative or needs coordinates that are lacking, or the file is damaged.
    pub fn run(&self, query: Query<'_>) -> Result<Analogs> {
        let query = query.resolve(self.atlas)?;
        self.check(&query)?;
        let hits = if self.spacing > 0.0 {
            self.spaced(&query)?
        } else {
            self.best(&query, self.k, None)?
        };
        let novelty = &self.atlas.novelty;
        let yardstick =
            query.weights.as_ref().map_or(novelty.whole(), |given| novelty.weighted(given));
        let describe = |hit: &Hit| self.describe(&query, yardstick, hit);
        let hits = hits.iter().map(describe).collect::<Result<Vec<_>>>()?;
        let novel = self.is_novel(&query, yardstick, &hits)?;
        Ok(Analogs { hits, row: query.row, novel, cut_off: yardstick.cut_off() })
    }

    fn check(&self, query: &Resolved) -> Result<()> {
        for (name, km) in [("beyond", self.beyond), ("spacing", self.spacing)] {
            if km < 0.0 || km.is_nan() {
                return Err(Error::setting(name, "must be a distance in km, of 0 or more"));
            }
        }
        if self.is_limited() {
            let crs = self.atlas.sites.crs("a limit on where analogs lie")?;
            self.area.map_or(Ok(()), |area| area.check(crs))?;
        }
        if self.beyond > 0.0 && query.place.is_none() {
            let reason = "needs a place to measure from; query by place, or by a row that has one";
            return Err(Error::setting("beyond", reason));
        }
        Ok(())
    }

    fn is_limited(&self) -> bool {
        self.beyond > 0.0 || self.spacing > 0.0 || self.area.is_some()
    }

    /// The best `k` of the rows that the limits and `spacing` allow.
    fn best(&self, query: &Resolved, k: usize, spacing: Option<&Spacing<'_>>) -> Result<Vec<Hit>> {
        let layout = self.atlas.layout();
        let crs = layout.crs().filter(|_| self.is_limited());
        let too_near = crs.zip(query.place).map(|(crs, at)| Disc::new(crs, at, self.beyond));
        let allows = |row: u64| {
            let Some(crs) = crs else { return Some(row) != query.row };
            let allows_place = |place: Place| {
                self.area.is_none_or(|area| area.contains(place, crs))
                    && too_near.as_ref().is_none_or(|disc| !disc.contains(place))
                    && spacing.is_none_or(|spacing| spacing.allows(place))
            };
            Some(row) != query.row && layout.place(row as usize).is_some_and(allows_place)
        };
        let few = self.area.map_or(Ok(None), |area| self.atlas.sites.few_about(area, FEW_CELLS))?;
        let mut search = self.atlas.index.search(k.min(self.atlas.len())).filter(allows);
        if let Some(rows) = &few {
            search = search.among(rows);
        }
        if self.exact {
            search = search.exact();
        }
        if let Some(weights) = &query.weights {
            search = search.weights(weights);
        }
        search.run(&query.vector)
    }

    /// Chooses greedily from the best rows, and asks again for rows clear of those chosen.
    fn spaced(&self, query: &Resolved) -> Result<Vec<Hit>> {
        let layout = self.atlas.layout();
        let mut spacing = Spacing::new(self.atlas.sites.crs("spacing")?, self.spacing);
        let (k, mut hits) = (self.k.min(self.atlas.len()), Vec::new());
        while hits.len() < k {
            let depth = (4 * (k - hits.len())).max(32);
            let candidates = self.best(query, depth, Some(&spacing))?;
            let exhausted = candidates.len() < depth;
            let choose =
                |hit: &Hit| layout.place(hit.id as usize).is_some_and(|at| spacing.choose(at));
            hits.extend(candidates.into_iter().filter(choose).take(k - hits.len()));
            if exhausted {
                break;
            }
        }
        // A later round may find a row that an inexact earlier one missed.
        hits.sort_by(Hit::order);
        Ok(hits)
    }

    fn describe(&self, query: &Resolved, yardstick: Yardstick, hit: &Hit) -> Result<Analog> {
        let (atlas, layout) = (self.atlas, self.atlas.layout());
        let mut differences = atlas.prepared(hit.id)?;
        let mut values = differences.clone();
        atlas.restore(hit.id, &mut values)?;
        for (column, (value, asked)) in differences.iter_mut().zip(&query.vector).enumerate() {
            let given = query.weights.as_ref().is_none_or(|weights| weights[column] > 0.0);
            *value = if given { *value - asked } else { 0.0 };
        }
        let place = layout.place(hit.id as usize);
        Ok(Analog {
            row: hit.id,
            label: atlas.labels.get(hit.id as usize)?.map(String::from),
            place,
            km: layout.crs().and_then(|crs| Some(crs.km(query.place?, place?))),
            distance: hit.distance,
            dissimilarity: yardstick.ratio(hit.distance),
            values,
            differences,
        })
    }

    /// Judges by the `hits` if one of them is a real analog, and otherwise by a search of its own.
    fn is_novel(&self, query: &Resolved, yardstick: Yardstick, hits: &[Analog]) -> Result<bool> {
        let atlas = self.atlas;
        let home =
            query.row.map(|row| Home::new(atlas.layout(), row, atlas.novelty.surroundings()));
        let elsewhere = |hit: &Analog| home.as_ref().is_none_or(|home| home.is_elsewhere(hit.row));
        if hits.iter().any(|hit| !yardstick.is_novel(hit.distance) && elsewhere(hit)) {
            return Ok(false);
        }
        let best = match home {
            Some(home) => home.best_analog(&atlas.index, &query.vector, self.exact)?,
            None => Self { exact: self.exact, ..atlas.analogs(1) }.best(query, 1, None)?.pop(),
        };
        Ok(best.is_none_or(|best| yardstick.is_novel(best.distance)))
    }
}
