//! Rows turned on their side, so that each lane of a vector works on a row of its own.

use bytemuck::{Pod, Zeroable};

use crate::simd::{FLOATS, Floats, Lanes};

/// Rows in a tile.
pub const TILE: usize = 4 * FLOATS;

/// One value of each row of a tile. A tile is a slice of these.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Column(pub [f32; TILE]);

impl Column {
    pub const ZERO: Self = Self([0.0; TILE]);

    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L) -> [L::Floats; 4] {
        let parts = self.0.as_chunks().0;
        [lanes.load(&parts[0]), lanes.load(&parts[1]), lanes.load(&parts[2]), lanes.load(&parts[3])]
    }

    #[inline(always)]
    pub fn store<F: Floats>([a, b, c, d]: [F; 4]) -> Self {
        bytemuck::cast([a.to_array(), b.to_array(), c.to_array(), d.to_array()])
    }
}

/// Writes up to [`TILE`] rows into `tile`. Lanes past the last row keep what they held.
#[inline]
pub fn fill_tile<'a>(tile: &mut [Column], rows: impl IntoIterator<Item = &'a [f32]>) {
    for (lane, row) in (0..TILE).zip(rows) {
        for (column, &value) in tile.iter_mut().zip(row) {
            column.0[lane] = value;
        }
    }
}

/// Rows in tiles, the last of which is padded with zeros.
pub struct Tiles {
    values: Vec<Column>,
    rows: usize,
    columns: usize,
}

impl Tiles {
    pub fn new(rows: &[f32], columns: usize) -> Self {
        let count = rows.len() / columns;
        let mut values = vec![Column::ZERO; count.div_ceil(TILE) * columns];
        for (tile, rows) in values.chunks_mut(columns).zip(rows.chunks(TILE * columns)) {
            fill_tile(tile, rows.chunks(columns));
        }
        Self { values, rows: count, columns }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of tiles.
    pub fn len(&self) -> usize {
        self.rows.div_ceil(TILE)
    }

    #[inline]
    pub fn tile(&self, index: usize) -> &[Column] {
        &self.values[index * self.columns..][..self.columns]
    }

    pub fn row(&self, index: usize) -> impl Iterator<Item = f32> {
        self.tile(index / TILE).iter().map(move |column| column.0[index % TILE])
    }
}
