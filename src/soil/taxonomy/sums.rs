//! The sums of each class's rows.

/// With many subspaces nearly every row is a class of its own, so a class holds just its first row
/// until a second comes.
pub(super) struct Sums {
    width: usize,
    firsts: Vec<f32>,
    /// For each class, where in `later` the sums of its other rows are, in rows. 0 stands for none.
    slots: Vec<u32>,
    later: Vec<f64>,
}

impl Sums {
    pub fn new(width: usize) -> Self {
        Self { width, firsts: Vec::new(), slots: Vec::new(), later: vec![0.0; width] }
    }

    /// Adds a row, given in two parts, to a class that is known or else the next.
    #[inline]
    pub fn add(&mut self, class: usize, [head, tail]: [&[f32]; 2]) {
        let Some(slot) = self.slots.get_mut(class) else {
            self.firsts.extend(head);
            self.firsts.extend(tail);
            return self.slots.push(0);
        };
        if *slot == 0 {
            *slot = (self.later.len() / self.width) as u32;
            self.later.resize(self.later.len() + self.width, 0.0);
        }
        let sums = &mut self.later[*slot as usize * self.width..][..self.width];
        let (of_head, of_tail) = sums.split_at_mut(head.len());
        for (sums, terms) in [(of_head, head), (of_tail, tail)] {
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += f64::from(term));
        }
    }

    #[inline]
    pub fn of(&self, class: usize) -> impl Iterator<Item = f64> {
        let first = &self.firsts[class * self.width..][..self.width];
        let later = &self.later[self.slots[class] as usize * self.width..][..self.width];
        first.iter().zip(later).map(|(&first, later)| f64::from(first) + later)
    }
}
