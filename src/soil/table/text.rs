//! A column of text.

/// A column of a [`Table`](super::Table) that is no feature, with its cells as they were written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextColumn {
    name: String,
    /// The cells, end to end.
    text: String,
    ends: Vec<usize>,
}

impl TextColumn {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), text: String::new(), ends: Vec::new() }
    }

    pub(crate) fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    #[cfg(feature = "csv")]
    pub(crate) fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| self.text.len() + end));
        self.text.push_str(&other.text);
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cell of `row`, which is empty past the last row.
    pub fn get(&self, row: usize) -> &str {
        let Some(&end) = self.ends.get(row) else { return "" };
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    /// Every cell, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|row| self.get(row))
    }
}
