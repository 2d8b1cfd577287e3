//! Whether a query is like anything known: Meyer and Pebesma's area of applicability.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::cluster::{rng, sample};
use crate::error::Result;
use crate::hit::Hit;
use crate::index::Index;
use crate::soil::{Crs, Disc, Layout, Place};
use crate::source::Source;
use crate::store::{Array, Reader, Writer};

/// Rows that stand for all. Their quartiles are good to a few percent.
const SAMPLES: usize = 1024;

/// How far apart rows typically are, and how far they are from their best analogs elsewhere.
#[derive(Clone, Debug)]
pub struct Novelty {
    /// The radius of a row's close surroundings, in km. Soil there is alike for no better reason.
    surroundings: f64,
    /// Each sampled row's squared differences, column by column: from the nearest row outside its
    /// surroundings that differs at all, and from another sampled row.
    near: Array<f32>,
    apart: Array<f32>,
    whole: Yardstick,
}

/// The two distances against which a query's is judged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Yardstick {
    mean: f32,
    cut_off: f32,
}

impl Yardstick {
    /// `distance` over the mean distance between rows.
    pub fn ratio(self, distance: f32) -> f32 {
        if distance == 0.0 { 0.0 } else { distance / self.mean }
    }

    /// The ratio past which a row is no real analog.
    pub fn cut_off(self) -> f32 {
        self.ratio(self.cut_off)
    }

    /// Whether a query whose best analog is at `distance` is novel.
    pub fn is_novel(self, distance: f32) -> bool {
        distance > self.cut_off
    }
}

impl Novelty {
    /// Samples `index`, whose ids are the rows of `layout`.
    pub fn fit(index: &Index, layout: Layout<'_>, seed: u64) -> Result<Self> {
        let ((rows, vectors), surroundings) =
            (sample_rows(index, seed)?, surroundings(layout, seed));
        let best = |(&row, vector): (&u64, &Vec<f32>)| {
            let hit = Home::new(layout, row, surroundings).best_unlike(index, vector)?;
            Ok(squares(vector, &index.vector(hit.map_or(row, |hit| hit.id))?).collect())
        };
        let near: Vec<Vec<f32>> = rows.par_iter().zip(&vectors).map(best).collect::<Result<_>>()?;
        let pairs = vectors.iter().zip(vectors.iter().cycle().skip(1));
        let apart: Vec<f32> = pairs.flat_map(|(a, b)| squares(a, b)).collect();
        Ok(Self::new(
            surroundings,
            Array::new(&near.concat())?,
            Array::new(&apart)?,
            index.columns(),
        ))
    }

    fn new(surroundings: f64, near: Array<f32>, apart: Array<f32>, columns: usize) -> Self {
        let novelty = Self { surroundings, near, apart, whole: Yardstick::default() };
        Self { whole: novelty.weighted(&vec![1.0; columns]), ..novelty }
    }

    pub fn surroundings(&self) -> f64 {
        self.surroundings
    }

    /// The yardstick for queries that have every column.
    pub fn whole(&self) -> Yardstick {
        self.whole
    }

    /// The yardstick for queries whose columns have these weights.
    ///
    /// The sampled rows keep the analogs that they have in all columns. In a few columns nearly any
    /// row has a twin, and a cut-off fitted to those would call every new sample novel.
    pub fn weighted(&self, weights: &[f32]) -> Yardstick {
        let distances = |squares: &[f32]| -> Vec<f32> {
            let sum =
                |row: &[f32]| row.iter().zip(weights).map(|(square, weight)| square * weight).sum();
            squares.chunks_exact(weights.len()).map(sum).map(f32::sqrt).collect()
        };
        let (mut near, apart) = (distances(&self.near), distances(&self.apart));
        let mean = apart.iter().sum::<f32>() / apart.len() as f32;
        Yardstick { mean, cut_off: upper_fence(&mut near) }
    }

    pub fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value("surroundings", self.surroundings);
        writer.array("near", &self.near);
        writer.array("apart", &self.apart);
    }

    /// Reads the novelty of an index of `columns` columns.
    pub fn read(reader: &Reader, columns: usize) -> Result<Self> {
        let (near, apart) = (reader.array::<f32>("near")?, reader.array::<f32>("apart")?);
        let rows = near.len().checked_div(columns).unwrap_or(0);
        reader.require(
            rows > 0 && near.len() == rows * columns && apart.len() == near.len(),
            "near",
        )?;
        Ok(Self::new(reader.value("surroundings")?, near, apart, columns))
    }
}

/// A row, and the places too close to it to count as elsewhere.
pub struct Home<'a> {
    row: u64,
    layout: Layout<'a>,
    surroundings: Option<Disc<'a>>,
}

impl<'a> Home<'a> {
    pub fn new(layout: Layout<'a>, row: u64, km: f64) -> Self {
        let centre = layout.crs().zip(layout.place(row as usize));
        Self { row, layout, surroundings: centre.map(|(crs, place)| Disc::new(crs, place, km)) }
    }

    pub fn is_elsewhere(&self, row: u64) -> bool {
        let placed = self.surroundings.zip(self.layout.place(row as usize));
        row != self.row && placed.is_none_or(|(surroundings, place)| !surroundings.contains(place))
    }

    /// The row elsewhere that is most like `vector`; or if there is none, any other row that is.
    pub fn best_analog(&self, index: &Index, vector: &[f32], exact: bool) -> Result<Option<Hit>> {
        let search = || if exact { index.search(1).exact() } else { index.search(1) };
        match search().filter(|row| self.is_elsewhere(row)).run(vector)?.pop() {
            None => Ok(search().filter(|row| row != self.row).run(vector)?.pop()),
            found => Ok(found),
        }
    }

    /// The same, but for rows equal to `vector`. In a map made from polygons nearly every cell has
    /// those, and a cut-off of zero would call every new sample novel.
    fn best_unlike(&self, index: &Index, vector: &[f32]) -> Result<Option<Hit>> {
        let best = self.best_analog(index, vector, false)?;
        if best.is_none_or(|best| best.distance > 0.0) {
            return Ok(best);
        }
        let differs = |row| index.vector(row).is_ok_and(|other| other != vector);
        Ok(index.search(1).filter(|row| differs(row) && self.is_elsewhere(row)).run(vector)?.pop())
    }
}

/// The upper quartile plus 1.5 interquartile ranges of `values`, or 0 if there are none.
pub fn upper_fence(values: &mut [f32]) -> f32 {
    if values.is_empty() {
        return 0.0;
    }
    let [lower, upper] = [1, 3].map(|quarter| {
        *values.select_nth_unstable_by(values.len() * quarter / 4, f32::total_cmp).1
    });
    upper + 1.5 * (upper - lower)
}

fn squares(a: &[f32], b: &[f32]) -> impl Iterator<Item = f32> {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b))
}

/// The ids and values of rows, with few copies, spread evenly over the index's lists, in random order.
fn sample_rows(index: &Index, seed: u64) -> Result<(Vec<u64>, Vec<Vec<f32>>)> {
    let (mut rng, mut rows, mut seen) = (rng(seed, 0), Vec::new(), 0);
    let step = index.len().div_ceil(SAMPLES);
    let mut next = rng.random_range(0..step);
    index.read(&mut |chunk| {
        while next < seen + chunk.rows.nrows() {
            let id = chunk.ids.map_or(next as u64, |ids| ids[next - seen]);
            rows.push((id, chunk.rows.row(next - seen).to_vec()));
            next += step;
        }
        seen += chunk.rows.nrows();
        Ok(())
    })?;
    // An index keeps copies together.
    rows.dedup_by(|a, b| a.1 == b.1);
    rows.shuffle(&mut rng);
    Ok(rows.into_iter().unzip())
}

/// The radius of a row's close surroundings in km: three diagonals of a cell, or the distance
/// within which a typical point has 16 other places.
fn surroundings(layout: Layout<'_>, seed: u64) -> f64 {
    match layout {
        Layout::Unplaced => 0.0,
        Layout::Grid(grid) => 3.0 * grid.cell[0].hypot(grid.cell[1]) * grid.crs.km_per_unit(),
        Layout::Points(places, crs) => point_spacing(places, crs, seed),
    }
}

fn point_spacing(places: &[Place], crs: &Crs, seed: u64) -> f64 {
    // The horizons of a profile share a place.
    let mut places: Vec<Place> = places.iter().copied().filter(|place| place.is_finite()).collect();
    places.par_sort_unstable_by(|a, b| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
    places.dedup();
    if places.len() < 2 {
        return 0.0;
    }
    let others = (places.len() / 8).clamp(1, 16);
    let radius = |&at: &usize| {
        let mut nearest = vec![f64::INFINITY; others + 1];
        let mut within = Disc::new(crs, places[at], f64::INFINITY);
        for &place in places[at..].iter().chain(places[..at].iter().rev()) {
            if within.contains(place) {
                nearest[others] = crs.km(places[at], place);
                nearest.sort_unstable_by(f64::total_cmp);
                within = Disc::new(crs, places[at], nearest[others]);
            }
        }
        nearest[others]
    };
    let mut radii: Vec<f64> =
        sample(&mut rng(seed, 1), places.len(), 31).par_iter().map(radius).collect();
    radii.sort_unstable_by(f64::total_cmp);
    radii[radii.len() / 2]
}
