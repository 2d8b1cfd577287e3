//! Putting the classes of a census in order, and indexing them.

use rayon::prelude::*;

use super::axes::Axes;
use super::census::Census;
use super::register::code_key;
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
        let each = (parts, &order, starts).into_par_iter();
        each.for_each_init(Vec::new, |mean, ((entry, code, typical), &met, start)| {
            *entry = Entry { start: start as u64, ..self.entries[met] };
            code.copy_from_slice(&self.register.codes[met * size..][..size]);
            self.mean(met, mean);
            typical.copy_from_slice(&mean[..columns]);
            recipe.invert_in_place(typical, &mean[columns..]);
        });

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
            by_code: Slab::new(&ranking(&codes, size))?,
            codes: codes.freeze()?,
            typical: typical.freeze()?,
            runs: Default::default(),
        })
    }

    /// Places the classes on the axes and gives the labels their final numbers. It returns, for
    /// each of those, the number under which the class was met.
    fn renumber(&mut self, axes: &Axes) -> Vec<usize> {
        let classes = (0..self.entries.len()).into_par_iter();
        let position = |mean: &mut Vec<f32>, met| {
            self.mean(met, mean);
            axes.position(mean)
        };
        let positions: Vec<[f32; 3]> = classes.map_init(Vec::new, position).collect();
        let mut order = Vec::with_capacity(positions.len());
        for (met, (entry, position)) in self.entries.iter_mut().zip(positions).enumerate() {
            entry.position = position;
            order.push((position[0], met));
        }
        order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

        let mut numbers = vec![0; order.len()];
        (0..).zip(&order).for_each(|(number, &(_, met))| numbers[met] = number);
        self.labels.par_iter_mut().for_each(|label| {
            *label = numbers.get(*label as usize).map_or(NO_CLASS, |&number| number);
        });
        order.into_iter().map(|(_, met)| met).collect()
    }
}

/// The positions of `codes` of `size` bytes, from that of the lowest to that of the highest.
fn ranking(codes: &[u8], size: usize) -> Vec<u32> {
    let code = |at: u32| &codes[at as usize * size..][..size];
    // Carrying the first bytes along settles most comparisons without a jump through memory.
    let heads = codes.chunks(size).map(|code| code_key(&code[..size.min(8)]));
    let mut keyed: Vec<(u64, u32)> = heads.zip(0..).collect();
    keyed.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| code(a.1).cmp(code(b.1))));
    keyed.into_iter().map(|(_, at)| at).collect()
}
