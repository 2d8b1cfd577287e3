//! Sorting by small keys.

/// Sorts items by their keys, which are under `keys`, and keeps their order within a key.
///
/// It returns where each key's items begin, with the end last, and the items.
pub fn group_by_key<T: Copy + Default>(
    keys: usize,
    items: impl Iterator<Item = (usize, T)> + Clone,
) -> (Vec<usize>, Vec<T>) {
    let mut starts = vec![0; keys + 2];
    items.clone().for_each(|(key, _)| starts[key + 2] += 1);
    (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
    // Each key's cursor sits one place on, where it ends as the next key's start.
    let mut sorted = vec![T::default(); starts.pop().unwrap_or(0)];
    items.for_each(|(key, item)| {
        sorted[starts[key + 1]] = item;
        starts[key + 1] += 1;
    });
    (starts, sorted)
}
