//! Product quantization of residuals from a list's centroid.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::basis::Basis;
use super::quantizer::{
    decode_chunks, encode_chunks, number_size, read_number, save_and_load, write_number,
};
use super::tree::nearest_groups;
use super::{Codebook, IvfPqBuilder, PROBES, ProductQuantizer, Quantizer, Tree};
use crate::error::Result;
use crate::input::cached_rows;
use crate::store::{Reader, Writer};

/// Puts a row in a list of similar rows, and product-quantizes what the list's centroid leaves.
///
/// Each list scales the one codebook to its own spread, so dense and sparse regions are coded
/// equally well. A code is the list's number, little-endian in as few bytes as hold it, then a byte
/// a subspace. This is the model inside every [`Index`](crate::Index). Cloning shares it.
///
/// From 64 subspaces of up to 16 centroids, a row gets not the nearest code but a near one of its own
/// distance from the centroid. That adds some 7% to the squared error, and ranks neighbours better.
///
/// ```
/// use soil_pq::{IvfPq, Quantizer, ndarray::Array2};
///
/// let rows = Array2::from_shape_fn((2000, 8), |(i, j)| ((i * (j + 1)) as f32).sin());
/// let model = IvfPq::builder().lists(10).subspaces(4).train(rows.view())?;
/// assert_eq!(model.encode(rows.view())?.dim(), (2000, 1 + 4));
/// # Ok::<(), soil_pq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct IvfPq(pub(crate) Arc<Model>);

#[derive(Debug)]
pub(crate) struct Model {
    pub basis: Basis,
    pub tree: Tree,
    /// What the codebook is multiplied by in each list.
    pub scales: Vec<f32>,
    pub codebook: Codebook,
    /// Whether codes are chosen by [`Codebook::encode_at_length`].
    pub keeps_lengths: bool,
}

/// Where one row went, and how well it fits there.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub list: u32,
    /// The distance from the list's centroid.
    pub radius: f32,
    /// The distance from the decoded code.
    pub error: f32,
}

impl Model {
    /// Places each row, and returns a byte a subspace for each too.
    pub fn encode(&self, rows: &[f32]) -> (Vec<Placement>, Vec<u8>) {
        let columns = self.codebook.columns();
        let mut points = self.basis.points(rows).into_owned();
        let assigned = self.tree.assign(&mut points);
        normalise(&mut points, columns, &assigned, &self.scales);
        let mut codes = vec![0; assigned.len() * self.codebook.subspaces()];
        let errors = match self.keeps_lengths {
            true => self.codebook.encode_at_length(&points, &mut codes),
            false => self.codebook.encode(&points, &mut codes),
        };
        let place = |(&(list, squared), error): (&(u32, f32), f32)| {
            let error = error.sqrt() * self.scales[list as usize];
            Placement { list, radius: squared.sqrt(), error }
        };
        (assigned.iter().zip(errors).map(place).collect(), codes)
    }

    /// The numbers of `rows`, with those that share their nearest groups together.
    pub fn arrange(&self, rows: &[f32]) -> Vec<usize> {
        let (columns, groups) = (self.codebook.columns(), self.tree.groups());
        let mut order: Vec<usize> = (0..rows.len() / columns).collect();
        if (2..order.len()).contains(&groups) {
            let mut centres = self.tree.centres().to_vec();
            self.basis.undo(&mut centres);
            let chunks = rows.par_chunks(cached_rows(columns) * columns);
            let near = chunks.flat_map_iter(|rows| nearest_groups(rows, columns, &centres));
            let key = |groups: [u32; PROBES]| {
                groups.iter().fold(0, |key, &group| key << 16 | u64::from(group))
            };
            let keys: Vec<u64> = near.map(key).collect();
            order.par_sort_unstable_by_key(|&row| keys[row]);
        }
        order
    }

    /// Writes the point for a list and a code to the zeroed `point`, if both are valid.
    pub fn decode(&self, list: usize, code: &[u8], point: &mut [f32]) -> bool {
        self.scales.get(list).is_some_and(|&scale| {
            point.copy_from_slice(self.tree.centroid(list));
            self.codebook.add_decoded(code, scale, point)
        })
    }
}

/// Divides each residual by its list's scale.
pub(super) fn normalise(
    residuals: &mut [f32],
    columns: usize,
    assigned: &[(u32, f32)],
    scales: &[f32],
) {
    for (residual, &(list, _)) in residuals.chunks_mut(columns).zip(assigned) {
        let factor = scales[list as usize].recip();
        residual.iter_mut().for_each(|value| *value *= factor);
    }
}

impl IvfPq {
    /// Starts choosing options.
    pub fn builder<'a>() -> IvfPqBuilder<'a> {
        IvfPqBuilder::default()
    }

    /// The number of lists.
    pub fn lists(&self) -> usize {
        self.0.tree.lists()
    }

    /// The number of subspaces.
    pub fn subspaces(&self) -> usize {
        self.0.codebook.subspaces()
    }

    /// The number of centroids in each subspace.
    pub fn centroids(&self) -> usize {
        self.0.codebook.centroids()
    }

    /// The public form of a list and a byte a subspace.
    pub(crate) fn join_code(&self, list: usize, subspaces: &[u8], code: &mut [u8]) {
        let (number, rest) = code.split_at_mut(number_size(self.lists()));
        write_number(list, number);
        rest.copy_from_slice(subspaces);
    }

    /// Whether the two give every row the same code.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let [mut a, mut b] = [Writer::default(), Writer::default()];
        self.write(&mut a);
        other.write(&mut b);
        a == b
    }

    save_and_load!("ivf-pq");

    pub(crate) fn write<'a>(&'a self, writer: &mut Writer<'a>) {
        self.0.basis.write(writer);
        self.0.tree.write(writer);
        writer.array("scales", &self.0.scales);
        if self.0.keeps_lengths {
            writer.array::<u8>("keeps_lengths", &[]);
        }
        self.0.codebook.write(writer);
    }

    pub(crate) fn read(reader: &Reader) -> Result<Self> {
        let ProductQuantizer { basis, codebook } = ProductQuantizer::read(reader)?;
        let (tree, scales) = (Tree::read(reader, codebook.columns())?, reader.floats("scales")?);
        reader.require(scales.len() == tree.lists(), "scales")?;
        let keeps_lengths = reader.has("keeps_lengths");
        Ok(Self(Arc::new(Model { basis, tree, scales, codebook, keeps_lengths })))
    }
}

/// Plain product quantization is the case of one list, centred on zero.
impl From<ProductQuantizer> for IvfPq {
    fn from(ProductQuantizer { basis, codebook }: ProductQuantizer) -> Self {
        let tree = Tree::single(codebook.columns());
        Self(Arc::new(Model { basis, tree, scales: vec![1.0], codebook, keeps_lengths: false }))
    }
}

impl Quantizer for IvfPq {
    fn columns(&self) -> usize {
        self.0.codebook.columns()
    }

    fn code_size(&self) -> usize {
        number_size(self.lists()) + self.subspaces()
    }

    fn encode(&self, rows: ArrayView2<f32>) -> Result<Array2<u8>> {
        encode_chunks(self, rows, self.0.tree.batch(), |rows, codes| {
            let (placements, bytes) = self.0.encode(rows);
            let parts = placements.iter().zip(bytes.chunks(self.subspaces()));
            for ((placement, bytes), code) in parts.zip(codes.chunks_mut(self.code_size())) {
                self.join_code(placement.list as usize, bytes, code);
            }
        })
    }

    fn decode(&self, codes: ArrayView2<u8>) -> Result<Array2<f32>> {
        let decode = |code: &[u8], point: &mut [f32]| {
            let (list, code) = code.split_at(number_size(self.lists()));
            self.0.decode(read_number(list), code, point)
        };
        decode_chunks(self, codes, decode, |points| self.0.basis.undo(points))
    }
}
