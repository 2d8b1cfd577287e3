//! Putting the classes of a census in order, and indexing them.

use rayon::prelude::*;

use super::axes::Axes;
use super::census::Census;
use super::{Entry, NO_CLASS, Taxonomy, Totals};
use crate::error::Result;
use crate::grouping::group_by_key;
use crate::soil::Locations;
use crate::store::{Slab, SlabMut};

impl Census<'_> {
    /// Numbers the classes along the first of `axes`, and builds the inverted index.
    pub fn finish(mut self, axes: &Axes) -> Result<Taxonomy> {
        let order = self.renumber(axes);
        let recipe = self.prepared.recipe();
        let (classes, columns, size) = (order.len(), recipe.columns(), self.quantizer.subspaces());
        let rows = self.labels.iter().zip(0_u64..).filter(|&(&class, _)| class != NO_CLASS);
        let (starts, members) =
            group_by_key(classes, rows.map(|(&class, row)| (class as usize, row)));

        let mut entries = SlabMut::zeroed(classes)?;
        let mut codes = SlabMut::zeroed(classes * size)?;
        let mut typical = SlabMut::zeroed(classes * columns)?;
        let parts = (&mut *entries, codes.par_chunks_mut(size), typical.par_chunks_mut(columns));
        let fill =
            (parts, &order, starts).into_par_iter().map(|((entry, code, typical), &met, start)| {
                *entry = Entry { start: start as u64, ..self.entries[met] };
                code.copy_from_slice(&self.codes[met * size..][..size]);
                let mean = self.mean(met);
                typical.copy_from_slice(&recipe.invert(&mean[..columns], &mean[columns..])?);
                Ok(())
            });
        fill.collect::<Result<()>>()?;

        Ok(Taxonomy {
            recipe: recipe.clone(),
            report: Some(self.prepared.report().clone()),
            locations: Locations::new(self.layout)?,
            totals: Totals {
                area: entries.iter().map(|entry| entry.area).sum(),
                error: self.error()?,
            },
            quantizer: self.quantizer,
            labels: Slab::new(&self.labels)?,
            members: Slab::new(&members)?,
            entries: entries.freeze()?,
            by_code: Slab::new(&ranking(codes.chunks(size)))?,
            codes: codes.freeze()?,
            typical: typical.freeze()?,
            runs: Default::default(),
        })
    }

    /// Places the classes on the axes and gives the labels their final numbers. It returns, for
    /// each of those, the number under which the class was met.
    fn renumber(&mut self, axes: &Axes) -> Vec<usize> {
        let classes = (0..self.entries.len()).into_par_iter();
        let positions: Vec<[f32; 3]> = classes.map(|met| axes.position(&self.mean(met))).collect();
        let mut order = Vec::with_capacity(positions.len());
        for (met, (entry, position)) in self.entries.iter_mut().zip(positions).enumerate() {
            entry.position = position;
            order.push((position[0], met));
        }
        order.par_sort_by(|(a, _), (b, _)| a.total_cmp(b));

        let mut numbers = vec![0; order.len()];
        (0..).zip(&order).for_each(|(number, &(_, met))| numbers[met] = number);
        self.labels.par_iter_mut().for_each(|label| {
            *label = numbers.get(*label as usize).map_or(NO_CLASS, |&number| number);
        });
        order.into_iter().map(|(_, met)| met).collect()
    }
}

/// The positions of `codes`, from that of the lowest to that of the highest.
fn ranking<'a>(codes: impl Iterator<Item = &'a [u8]>) -> Vec<u32> {
    // Carrying the first bytes along settles most comparisons without a jump through memory.
    let head = |code: &[u8]| code.iter().take(8).fold(0, |head, &byte| head << 8 | u64::from(byte));
    let mut keyed: Vec<_> = codes.zip(0..).map(|(code, at)| (head(code), code, at)).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(.., at)| at).collect()
}
