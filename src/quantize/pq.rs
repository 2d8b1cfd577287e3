//! Product quantization.

use ndarray::{Array2, ArrayView2};

use super::basis::Basis;
use super::kmeans::{ROUNDS, train_on_sample};
use super::quantizer::{decode_chunks, encode_chunks, save_and_load};
use super::rotation::{Components, even_bounds, optimise};
use super::{Codebook, DistanceTable, Quantizer, Rotation};
use crate::cluster::mean;
use crate::error::{Error, Result};
use crate::input::{cached_rows, check_columns, check_length, check_query};
use crate::progress::{Monitor, monitor_options};
use crate::store::{Reader, Writer};

/// Cuts a row into subspaces and codes each by its nearest centroid, in one byte.
///
/// ```
/// use soil_pq::{ProductQuantizer, Quantizer, ndarray::Array2};
///
/// let rows = Array2::from_shape_fn((500, 7), |(i, j)| ((i * (j + 1)) as f32).sin());
/// let pq = ProductQuantizer::builder().subspaces(2).centroids(16).seed(7).train(rows.view())?;
/// let codes = pq.encode(rows.view())?;
/// assert_eq!(codes.dim(), (500, 2));
/// assert_eq!(pq.decode(codes.view())?.dim(), (500, 7));
///
/// let hits = pq.distance_table(&[0.5; 7])?.search(codes.view(), 3)?;
/// assert_eq!(hits.len(), 3);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ProductQuantizer {
    pub(super) basis: Basis,
    pub(super) codebook: Codebook,
}

/// Options for training a [`ProductQuantizer`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ProductQuantizerBuilder<'a> {
    subspaces: Option<usize>,
    centroids: usize,
    rotation: Rotation,
    seed: u64,
    monitor: Monitor<'a>,
}

impl<'a> ProductQuantizerBuilder<'a> {
    /// The number of subspaces, from 1 to the columns, which it need not divide. By default there is
    /// one for every four columns.
    pub fn subspaces(mut self, subspaces: usize) -> Self {
        self.subspaces = Some(subspaces);
        self
    }

    /// The centroids in each subspace, from 1 to 256; fewer if there are fewer rows. Default 256.
    pub fn centroids(mut self, centroids: usize) -> Self {
        self.centroids = centroids;
        self
    }

    /// How rows are turned first. Default [`Rotation::None`].
    pub fn rotation(mut self, rotation: Rotation) -> Self {
        self.rotation = rotation;
        self
    }

    /// Seeds every random choice. Default 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    monitor_options!('a);

    /// Passes on the callbacks of a larger job.
    pub(crate) fn monitor(mut self, monitor: Monitor<'a>) -> Self {
        self.monitor = monitor;
        self
    }

    /// Learns from a sample of `rows`: 65,536 of them, or 512 a centroid if that is more.
    ///
    /// # Errors
    /// If there are no rows, a value is not finite, or an option is out of range.
    pub fn train(&self, rows: ArrayView2<f32>) -> Result<ProductQuantizer> {
        let columns = rows.ncols();
        let subspaces = self.subspaces.unwrap_or(columns.div_ceil(4));
        check_columns(columns)?;
        Codebook::check_shape(columns, subspaces, self.centroids)?;
        self.rotation.check(columns)?;
        train_on_sample(rows, self.centroids, self.seed, |rows| self.fit(rows, columns, subspaces))
    }

    fn fit(
        &self,
        mut sample: Vec<f32>,
        columns: usize,
        subspaces: usize,
    ) -> Result<ProductQuantizer> {
        let Self { centroids, seed, ref monitor, .. } = *self;
        let (mut basis, mut bounds) = (Basis::default(), even_bounds(columns, subspaces));
        if self.rotation != Rotation::None {
            let origin = mean(&sample, columns);
            for row in sample.chunks_mut(columns) {
                row.iter_mut().zip(&origin).for_each(|(value, origin)| *value -= origin);
            }
            let mut axes;
            (axes, bounds) = Components::new(&sample, columns).deal(subspaces, centroids, true);
            if self.rotation == Rotation::Opq {
                axes = optimise(axes, &sample, &bounds, centroids, seed, monitor)?;
            }
            basis = Basis::new(origin, &axes);
            basis.turn(&mut sample);
        }
        let codebook = Codebook::train(&sample, columns, bounds, centroids, ROUNDS, seed, monitor)?;
        Ok(ProductQuantizer { basis, codebook })
    }
}

impl ProductQuantizer {
    /// Starts choosing options.
    pub fn builder<'a>() -> ProductQuantizerBuilder<'a> {
        let (rotation, monitor) = (Rotation::None, Monitor::default());
        ProductQuantizerBuilder { subspaces: None, centroids: 256, rotation, seed: 0, monitor }
    }

    /// The number of subspaces.
    pub fn subspaces(&self) -> usize {
        self.codebook.subspaces()
    }

    /// The number of centroids in each subspace.
    pub fn centroids(&self) -> usize {
        self.codebook.centroids()
    }

    /// One subspace's centroids, as centroids by its columns, in rotated coordinates if there is a
    /// rotation. Past the last subspace there are no columns.
    pub fn codebook(&self, subspace: usize) -> ArrayView2<'_, f32> {
        let values = if subspace < self.subspaces() { self.codebook.values(subspace) } else { &[] };
        let shape = (self.centroids(), values.len() / self.centroids());
        ArrayView2::from_shape(shape, values).expect("whole centroids")
    }

    /// The asymmetric table, which gives the distance from `query` itself to any code.
    ///
    /// # Errors
    /// If the query has the wrong length or a value that is not finite.
    pub fn distance_table(&self, query: &[f32]) -> Result<DistanceTable> {
        check_query(query, self.columns())?;
        Ok(DistanceTable::new(&self.codebook, &self.basis.points(query)))
    }

    /// The symmetric table, which gives the distance from `code` to any code.
    ///
    /// # Errors
    /// If the code is not one of this quantizer's.
    pub fn symmetric_table(&self, code: &[u8]) -> Result<DistanceTable> {
        check_length("bytes in a code", self.code_size(), code.len())?;
        let mut point = vec![0.0; self.columns()];
        if !self.codebook.add_decoded(code, 1.0, &mut point) {
            return Err(Error::BadCode { row: 0 });
        }
        Ok(DistanceTable::new(&self.codebook, &point))
    }

    save_and_load!("product quantizer");

    pub(crate) fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.basis.write(writer);
        self.codebook.write(writer);
    }

    pub(crate) fn read(reader: &Reader) -> Result<Self> {
        let codebook = Codebook::read(reader)?;
        Ok(Self { basis: Basis::read(reader, codebook.columns())?, codebook })
    }
}

impl Quantizer for ProductQuantizer {
    fn columns(&self) -> usize {
        self.codebook.columns()
    }

    fn code_size(&self) -> usize {
        self.subspaces()
    }

    fn encode(&self, rows: ArrayView2<f32>) -> Result<Array2<u8>> {
        encode_chunks(self, rows, cached_rows(self.columns()), |rows, codes| {
            self.codebook.encode(&self.basis.points(rows), codes);
        })
    }

    fn decode(&self, codes: ArrayView2<u8>) -> Result<Array2<f32>> {
        let decode = |code: &[u8], point: &mut [f32]| self.codebook.add_decoded(code, 1.0, point);
        decode_chunks(self, codes, decode, |points| self.basis.undo(points))
    }
}
