use std::collections::BTreeMap;

use quickcheck::{Arbitrary, Gen};
use soil_pq::ndarray::{Array2, array};
use soil_pq::{Index, Source};

use crate::support::*;

const COLUMNS: usize = 5;
const IDS: u64 = 6000;

#[derive(Clone, Debug)]
enum Step {
    /// Ids from `first` on, some of which may be in use.
    Add {
        first: u64,
        rows: usize,
        skip_used: bool,
    },
    Remove {
        first: u64,
        count: u64,
        stride: usize,
    },
    Compact,
    Reopen {
        mapped: bool,
    },
}

impl Arbitrary for Step {
    fn arbitrary(g: &mut Gen) -> Self {
        let first = u64::from(u16::arbitrary(g)) % IDS;
        match u8::arbitrary(g) % 8 {
            0..=2 => Self::Add {
                first,
                rows: *g.choose(&[0, 1, 40, 300, 700]).unwrap(),
                skip_used: u8::arbitrary(g) % 4 > 0,
            },
            3 => Self::Remove {
                first,
                count: *g.choose(&[1, 100, 2000]).unwrap(),
                stride: *g.choose(&[1, 3]).unwrap(),
            },
            4 if u8::arbitrary(g) % 4 == 0 => Self::Remove { first: 0, count: 2 * IDS, stride: 1 },
            4 | 5 => Self::Compact,
            _ => Self::Reopen { mapped: bool::arbitrary(g) },
        }
    }
}

#[test]
fn any_history_agrees_with_a_map_of_rows() {
    fn property(steps: Vec<Step>, given_quantizer: bool) {
        let folder = tempfile::tempdir().unwrap();
        let (path, first_rows) = (folder.path().join("index"), whole_numbers(0, 900, COLUMNS));
        let mut model: BTreeMap<u64, Vec<f32>> =
            numbered(&first_rows).map(|(id, row)| (id, row.to_vec())).collect();
        let mut index = Index::builder().build(first_rows.view()).unwrap();
        if given_quantizer {
            index = Index::builder()
                .quantizer(index.quantizer().clone())
                .build(first_rows.view())
                .unwrap();
        }
        for (seed, step) in (1..).zip(steps) {
            match step {
                Step::Add { first, rows, skip_used } => {
                    let ids: Vec<u64> = (first..)
                        .filter(|id| !(skip_used && model.contains_key(id)))
                        .take(rows)
                        .collect();
                    let rows = whole_numbers(seed, rows, COLUMNS) + (seed % 3 * 10) as f32;
                    let fresh = ids.iter().all(|id| !model.contains_key(id));
                    assert_eq!(index.add(rows.view(), &ids).is_ok(), fresh);
                    model.extend(
                        ids.into_iter().zip(slices(&rows).map(<[f32]>::to_vec)).filter(|_| fresh),
                    );
                }
                Step::Remove { first, count, stride } => {
                    let ids: Vec<u64> =
                        (first..first + count).step_by(stride).chain([first]).collect();
                    assert_eq!(
                        index.remove(&ids).unwrap(),
                        ids.iter().filter_map(|id| model.remove(id)).count()
                    );
                }
                Step::Compact => index.compact().unwrap(),
                Step::Reopen { mapped } => {
                    index.save(&path).unwrap();
                    index = if mapped { mmap(&path) } else { Index::load(&path) }.unwrap();
                }
            }
            assert_holds(
                &index,
                &model,
                (whole_numbers(!seed, 1, COLUMNS) + (seed % 2 * 10) as f32).as_slice().unwrap(),
            );
        }
    }
    check(16, property as fn(_, _));
}

fn assert_holds(index: &Index, model: &BTreeMap<u64, Vec<f32>>, query: &[f32]) {
    let mut held = BTreeMap::new();
    let mut gather = |chunk: soil_pq::Chunk| {
        held.extend(
            chunk.ids.unwrap().iter().copied().zip(chunk.rows.outer_iter().map(|row| row.to_vec())),
        );
        Ok(())
    };
    index.read(&mut gather).unwrap();
    assert!(&held == model && index.len() == model.len());
    assert!((0..IDS).step_by(97).all(|id| index.vector(id).ok().as_ref() == model.get(&id)));

    let rows = || model.iter().map(|(&id, row)| (id, &row[..]));
    let (all, k) = (ranked(rows(), query, None), model.len().min(20));
    assert_eq!(index.search(20).exact().run(query).unwrap(), all[..k]);
    assert_eq!(index.search(20).run(query).unwrap().len(), k);
    assert_eq!(
        index.within(5.0).run(query).unwrap(),
        all[..all.partition_point(|hit| hit.distance <= 5.0)]
    );
    let weights = [1.0, 0.0, 2.0, 1.0, 0.0];
    assert_eq!(
        index.search(20).weights(&weights).run(query).unwrap(),
        ranked(rows(), query, Some(&weights))[..k]
    );
    let sevenths: Vec<u64> = (0..2 * IDS).step_by(7).collect();
    let expected: Vec<_> = all.into_iter().filter(|hit| hit.id % 7 == 0).take(3).collect();
    assert_eq!(index.search(3).exact().among(&sevenths).run(query).unwrap(), expected);
}

#[test]
fn a_refused_add_adds_nothing_and_a_clone_is_unaffected() {
    let mut index = Index::builder().build(array![[0.0], [1.0]].view()).unwrap();
    let before = index.clone();
    assert_fails(index.add(array![[2.0], [3.0]].view(), &[5, 5]), "id 5 is used twice");
    assert_fails(index.add(array![[2.0], [f32::NAN]].view(), &[5, 6]), "row 1, column 0");
    assert_fails(index.add(Array2::zeros((1, 2)).view(), &[5]), "expected 1 columns");
    assert_eq!(index.remove(&[0]).unwrap(), 1);
    assert_eq!((index.len(), before.len()), (1, 2));
}

#[test]
fn compacting_codes_alone_keeps_them_and_frees_the_removed() {
    let (rows, more) = with_queries(1, 10_000, 8, 1000);
    let mut index = Index::builder().keep_vectors(false).build(rows.view()).unwrap();
    index.add(more.view(), &Vec::from_iter(10_000..11_000)).unwrap();
    index.remove(&Vec::from_iter(0..5000)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let size = |index: &Index| {
        index.save(folder.path().join("index")).unwrap();
        folder.path().join("index").metadata().unwrap().len()
    };
    let (codes, bytes) = (index.codes().unwrap(), size(&index));
    index.compact().unwrap();
    assert!(index.codes().unwrap() == codes && size(&index) < bytes * 6 / 10);
}
