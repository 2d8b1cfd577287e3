//! Soil classes: each row's product-quantization code is its class.

mod axes;
mod builder;
mod census;
mod file;
mod hemispheres;
mod numbering;
mod register;
mod runs;
mod sums;

use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use ndarray::{Axis, aview1};

pub use builder::TaxonomyBuilder;
pub use hemispheres::Hemispheres;
pub(super) use hemispheres::jensen_shannon;
pub(super) use register::code_key;
pub(super) use runs::{Run, Runs};

use super::{Layout, Locations, Recipe, Report};
use crate::error::{Error, Result};
use crate::input::as_rows;
use crate::quantize::{ProductQuantizer, Quantizer};
use crate::store::{Slab, partition_point};

/// What [`Taxonomy::labels`] holds for a row that the recipe dropped.
pub const NO_CLASS: u32 = u32::MAX;

/// The soil classes of a survey.
///
/// With M subspaces of K centroids there are K<sup>M</sup> codes. Those that some row has are the
/// classes. They are numbered from 0 along the data's first principal axis, so near numbers tend
/// to be alike. Cloning is cheap.
///
/// ```
/// use soil_pq::ndarray::array;
/// use soil_pq::soil::{Table, Taxonomy};
///
/// let values = array![[8.0, 4.6], [50.0, 7.9], [9.0, 4.4], [54.0, 8.1], [7.0, 4.5]];
/// let survey = Table::new(["clay", "pH"], values)?;
/// let taxonomy = Taxonomy::builder().subspaces(1).centroids(2).build(&survey)?;
///
/// let heavy = taxonomy.classify(&[48.0, 7.7])?.class;
/// assert_eq!(taxonomy.rows(heavy)?, [1, 3]);
/// assert_eq!(taxonomy.class(heavy)?.area_share, 0.4);
/// assert_eq!(taxonomy.typical(heavy)?[0].round(), 52.0);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Taxonomy {
    recipe: Recipe,
    report: Option<Report>,
    quantizer: ProductQuantizer,
    locations: Locations,
    totals: Totals,
    /// Each survey row's class.
    labels: Slab<u32>,
    /// The rows of class 0, then those of class 1, and so on.
    members: Slab<u64>,
    entries: Slab<Entry>,
    /// Classes by subspaces.
    codes: Slab<u8>,
    /// The classes in the order of their codes.
    by_code: Slab<u32>,
    /// Classes by columns, in original units.
    typical: Slab<f32>,
    /// What regional searches keep of a grid.
    pub(super) runs: Arc<OnceLock<Runs>>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Totals {
    area: f64,
    error: f64,
}

/// A class as it is stored.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    /// Where its rows begin among the members.
    start: u64,
    rows: u64,
    area: f64,
    /// Its area in the northern and in the southern hemisphere.
    halves: [f64; 2],
    position: [f32; 3],
    padding: u32,
}

/// The size and place of a class of a [`Taxonomy`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SoilClass {
    /// Its number.
    pub number: u32,
    /// How many rows it has.
    pub rows: usize,
    /// Its share of all classes' area, from 0 to 1. Rows that are not grid cells count equally.
    pub area_share: f64,
    /// Its mean on the data's first three principal axes, in prepared units. Classes that are
    /// alike lie close together, which makes this a basis for map colours.
    pub position: [f32; 3],
}

/// The class of a new sample, from [`Taxonomy::classify`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Classified {
    /// The class.
    pub class: u32,
    /// Whether no row of the survey has the sample's code, so that `class` is merely the nearest.
    pub unseen: bool,
}

impl Taxonomy {
    /// The options of a taxonomy.
    pub fn builder<'a>() -> TaxonomyBuilder<'a> {
        TaxonomyBuilder::default()
    }

    /// The number of classes, all of which have rows.
    #[expect(clippy::len_without_is_empty, reason = "there is always a class")]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The number of codes, K<sup>M</sup>. Less [`len`](Self::len), it counts the empty classes.
    /// It is rounded past 2<sup>53</sup>, and infinite past 10<sup>308</sup>.
    pub fn possible(&self) -> f64 {
        (self.quantizer.centroids() as f64).powi(self.quantizer.subspaces() as i32)
    }

    /// One class.
    ///
    /// # Errors
    /// If there is no such class, or a mapped file is damaged.
    pub fn class(&self, class: u32) -> Result<SoilClass> {
        Ok(self.describe(class, &self.entries.at(self.index(class)?)?))
    }

    /// All classes in order.
    ///
    /// # Errors
    /// If a mapped file is damaged.
    pub fn classes(&self) -> Result<impl Iterator<Item = SoilClass>> {
        Ok(self.entries.all()?.iter().zip(0..).map(|(entry, class)| self.describe(class, entry)))
    }

    /// The classes with under `share` of the area, such as 0.0001.
    ///
    /// # Errors
    /// If a mapped file is damaged.
    pub fn tiny(&self, share: f64) -> Result<Vec<SoilClass>> {
        Ok(self.classes()?.filter(|class| class.area_share < share).collect())
    }

    /// The empty classes: the codes that no row has, in order and one at a time, as there may be
    /// more than could ever be listed.
    ///
    /// # Errors
    /// If a mapped file is damaged.
    pub fn empty_codes(&self) -> Result<impl Iterator<Item = Vec<u8>>> {
        let sorted = self.by_code.all()?.iter().map(|&class| self.code(class));
        let mut occupied = sorted.collect::<Result<Vec<_>>>()?.into_iter().peekable();
        let last = (self.quantizer.centroids() - 1) as u8;
        let next = move |code: &Vec<u8>| {
            let mut next = code.clone();
            let digit = code.iter().rposition(|&digit| digit < last)?;
            next[digit] += 1;
            next[digit + 1..].fill(0);
            Some(next)
        };
        let all = std::iter::successors(Some(vec![0; self.quantizer.subspaces()]), next);
        Ok(all.filter(move |code| occupied.next_if(|taken| taken == code).is_none()))
    }

    /// The class of a survey row, or `None` if the recipe dropped it.
    ///
    /// # Errors
    /// If the survey has no such row.
    pub fn class_of(&self, row: u64) -> Result<Option<u32>> {
        if row >= self.labels.len() as u64 {
            return Err(Error::UnknownId { id: row });
        }
        Ok(Some(self.labels.at(row as usize)?).filter(|&class| class != NO_CLASS))
    }

    /// The class of every survey row, or [`NO_CLASS`]. For a grid this is the class raster.
    ///
    /// # Errors
    /// If a mapped file is damaged.
    pub fn labels(&self) -> Result<&[u32]> {
        self.labels.all()
    }

    /// The survey rows of a class, ascending. Nothing is copied.
    ///
    /// # Errors
    /// As [`class`](Self::class).
    pub fn rows(&self, class: u32) -> Result<&[u64]> {
        let Entry { start, rows, .. } = self.entries.at(self.index(class)?)?;
        self.members.get(start as usize..start.saturating_add(rows) as usize)
    }

    /// The code of a class: one centroid for each subspace.
    ///
    /// # Errors
    /// As [`class`](Self::class).
    pub fn code(&self, class: u32) -> Result<&[u8]> {
        let (index, size) = (self.index(class)?, self.quantizer.subspaces());
        self.codes.get(index * size..(index + 1) * size)
    }

    /// The typical soil of a class in original units, in the order of the recipe's columns.
    ///
    /// It is the mean of the class's prepared rows, so about a geometric mean for a logged column.
    ///
    /// # Errors
    /// As [`class`](Self::class).
    pub fn typical(&self, class: u32) -> Result<&[f32]> {
        let (index, columns) = (self.index(class)?, self.recipe.columns());
        self.typical.get(index * columns..(index + 1) * columns)
    }

    /// The distance between the centroids of two classes, in prepared units.
    ///
    /// # Errors
    /// As [`class`](Self::class).
    pub fn distance(&self, a: u32, b: u32) -> Result<f32> {
        self.quantizer.symmetric_table(self.code(a)?)?.distance(self.code(b)?)
    }

    /// The class of a sample, given in original units in the order of the recipe's columns.
    ///
    /// It costs one encoding and a binary search, and for an unseen code a scan of the classes.
    ///
    /// # Errors
    /// If the sample has the wrong length, or a value for which the recipe would drop a row.
    pub fn classify(&self, sample: &[f32]) -> Result<Classified> {
        let prepared = self.recipe.transform(sample)?;
        let code = Vec::from_iter(self.quantizer.encode(aview1(&prepared).insert_axis(Axis(0)))?);
        let before = |rank| Ok(self.code(self.by_code.at(rank)?)? < &code[..]);
        let class = self.by_code.at(partition_point(self.len() - 1, before)?)?;
        if self.code(class)? == code {
            return Ok(Classified { class, unseen: false });
        }
        let codes = as_rows(self.codes.all()?, code.len());
        let nearest = self.quantizer.distance_table(&prepared)?.search(codes, 1)?;
        Ok(Classified { class: nearest[0].id as u32, unseen: true })
    }

    /// The mean squared distance from a prepared row to its decoded code, over all rows.
    pub fn error(&self) -> f64 {
        self.totals.error
    }

    /// The fitted recipe.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// What the recipe kept and dropped. It is not saved, so an opened taxonomy has none.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// The quantizer, which works on prepared rows.
    pub fn quantizer(&self) -> &ProductQuantizer {
        &self.quantizer
    }

    /// Where the survey's rows lie.
    pub fn layout(&self) -> Layout<'_> {
        self.locations.layout()
    }

    fn index(&self, class: u32) -> Result<usize> {
        let reason = || format!("is {class}, but there are {}, numbered from 0", self.len());
        Some(class as usize)
            .filter(|&i| i < self.len())
            .ok_or_else(|| Error::setting("class", reason()))
    }

    fn describe(&self, number: u32, entry: &Entry) -> SoilClass {
        let area_share = entry.area / self.totals.area;
        SoilClass { number, rows: entry.rows as usize, area_share, position: entry.position }
    }
}
