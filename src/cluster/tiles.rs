//! Rows turned on their side, so that each lane of a vector works on a row of its own.

use bytemuck::{Pod, Zeroable};

use crate::simd::{self, FLOATS, Floats, Lanes};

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

/// Writes up to [`TILE`] rows into `tile`. Lanes past the last row hold finite values of no meaning.
#[inline]
pub fn fill_tile<'a>(tile: &mut [Column], rows: impl IntoIterator<Item = &'a [f32]>) {
    let (fours, rest) = tile.as_chunks_mut::<4>();
    let mut rows = rows.into_iter();
    for lane in (0..TILE).step_by(4) {
        let Some(a) = rows.next() else { return };
        let [b, c, d] = std::array::from_fn(|_| rows.next().unwrap_or(a));
        let [a, b, c, d] = [a, b, c, d].map(<[f32]>::as_chunks::<4>);
        for ((((columns, a), b), c), d) in fours.iter_mut().zip(a.0).zip(b.0).zip(c.0).zip(d.0) {
            for (column, values) in columns.iter_mut().zip(simd::transpose([*a, *b, *c, *d])) {
                column.0[lane..lane + 4].copy_from_slice(&values);
            }
        }
        for (j, column) in rest.iter_mut().enumerate() {
            column.0[lane..lane + 4].copy_from_slice(&[a.1[j], b.1[j], c.1[j], d.1[j]]);
        }
    }
}

/// Rows in tiles, the last of which is padded.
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
