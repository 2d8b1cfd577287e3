//! k-means as a quantizer.

use ndarray::{Array2, ArrayView2};

use super::Quantizer;
use super::quantizer::{
    decode_chunks, encode_chunks, number_size, read_number, save_and_load, write_number,
};
use crate::cluster::{self, Column, TILE, fill_tile, nearest};
use crate::error::{Error, Result};
use crate::input::{as_rows, cached_rows, check_columns, check_limit, check_training, gather};
use crate::progress::{Monitor, monitor_options};
use crate::store::{Reader, Writer};

const MAX_CLUSTERS: usize = 1 << 20;

/// Codes a row by its nearest centroid, as a little-endian number in as few bytes as hold it.
///
/// ```
/// use soil_pq::{KMeans, Quantizer, ndarray::array};
///
/// let rows = array![[0.0], [1.0], [10.0], [11.0]];
/// let kmeans = KMeans::builder().clusters(2).train(rows.view())?;
/// assert_eq!(kmeans.reconstruction_error(rows.view())?, 0.25);
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KMeans {
    centroids: Vec<f32>,
    columns: usize,
}

/// Options for training a [`KMeans`].
#[derive(Clone, Debug)]
#[must_use]
pub struct KMeansBuilder<'a> {
    clusters: usize,
    seed: u64,
    monitor: Monitor<'a>,
}

impl<'a> KMeansBuilder<'a> {
    /// The number of centroids, up to 1,048,576; fewer if there are fewer rows. Default 256.
    pub fn clusters(mut self, clusters: usize) -> Self {
        self.clusters = clusters;
        self
    }

    /// Seeds every random choice. Default 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    monitor_options!('a);

    /// Learns from a sample of `rows`: 65,536 of them, or 512 a cluster if that is more.
    ///
    /// # Errors
    /// If there are no rows, a value is not finite, or an option is out of range.
    pub fn train(&self, rows: ArrayView2<f32>) -> Result<KMeans> {
        if self.clusters == 0 {
            return Err(Error::setting("clusters", "must be at least 1"));
        }
        check_limit("clusters", self.clusters, MAX_CLUSTERS)?;
        let (k, columns) = (self.clusters.min(rows.nrows()), rows.ncols());
        train_on_sample(rows, k, self.seed, |sample| {
            self.monitor.report("clustering", 0, 1)?;
            let mut rng = cluster::rng(self.seed, 1);
            let centroids = cluster::kmeans(&sample, columns, k, ROUNDS, &mut rng, &self.monitor)?;
            self.monitor.report("clustering", 1, 1)?;
            Ok(KMeans { centroids, columns })
        })
    }
}

/// The most rounds of k-means for a quantizer whose error matters in itself.
pub(super) const ROUNDS: usize = 25;

/// Gives `train` enough of `rows` to place `k` centroids nearly as well as all would, and meanwhile
/// checks the others, which for few centroids takes as long.
pub(super) fn train_on_sample<T: Send>(
    rows: ArrayView2<f32>,
    k: usize,
    seed: u64,
    train: impl FnOnce(Vec<f32>) -> Result<T> + Send,
) -> Result<T> {
    let on_sample = || {
        check_columns(rows.ncols())?;
        let picks = cluster::sample(&mut cluster::rng(seed, 0), rows.nrows(), 512 * k.max(128));
        let sample = gather(rows, &picks);
        check_training(as_rows(&sample, rows.ncols()))?;
        train(sample)
    };
    let (trained, checked) = rayon::join(on_sample, || check_training(rows));
    checked.and(trained)
}

impl KMeans {
    /// Starts choosing options.
    pub fn builder<'a>() -> KMeansBuilder<'a> {
        KMeansBuilder { clusters: 256, seed: 0, monitor: Monitor::default() }
    }

    /// The number of centroids.
    pub fn clusters(&self) -> usize {
        self.centroids.len() / self.columns
    }

    /// The centroids, as clusters by columns.
    pub fn codebook(&self) -> ArrayView2<'_, f32> {
        as_rows(&self.centroids, self.columns)
    }

    save_and_load!("k-means");

    fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        writer.value("columns", self.columns as u32);
        writer.array("centroids", &self.centroids);
    }

    fn read(reader: &Reader) -> Result<Self> {
        let columns = reader.value::<u32>("columns")? as usize;
        reader.require(check_columns(columns).is_ok(), "columns")?;
        let centroids = reader.floats("centroids")?;
        let fits = (1..=MAX_CLUSTERS).contains(&(centroids.len() / columns));
        reader.require(fits && centroids.len() % columns == 0, "centroids")?;
        Ok(Self { centroids, columns })
    }
}

impl Quantizer for KMeans {
    fn columns(&self) -> usize {
        self.columns
    }

    fn code_size(&self) -> usize {
        number_size(self.clusters())
    }

    fn encode(&self, rows: ArrayView2<f32>) -> Result<Array2<u8>> {
        let (columns, width) = (self.columns, self.code_size());
        encode_chunks(self, rows, cached_rows(columns), |rows, codes| {
            let mut tile = vec![Column::ZERO; columns];
            for (rows, codes) in rows.chunks(TILE * columns).zip(codes.chunks_mut(TILE * width)) {
                fill_tile(&mut tile, rows.chunks(columns));
                let [best] = nearest(&tile, &self.centroids);
                for (row, code) in codes.chunks_mut(width).enumerate() {
                    write_number(best.centroid(row), code);
                }
            }
        })
    }

    fn decode(&self, codes: ArrayView2<u8>) -> Result<Array2<f32>> {
        let decode = |code: &[u8], row: &mut [f32]| {
            let centroid = self.centroids.chunks(self.columns).nth(read_number(code));
            centroid.map(|centroid| row.copy_from_slice(centroid)).is_some()
        };
        decode_chunks(self, codes, decode, |_| ())
    }
}
