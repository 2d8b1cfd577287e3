use std::fs;
use std::path::Path;

use soil_pq::{Hit, Index, Result};

use crate::support::*;

/// A file of a few chunks with every kind of section in use.
fn small_file(path: &Path) -> Vec<u8> {
    let rows = whole_numbers(1, 620, 2);
    let mut index =
        Index::builder().lists(2).build(rows.slice(soil_pq::ndarray::s![..100, ..])).unwrap();
    index.add(rows.view(), &Vec::from_iter(100..720)).unwrap();
    index.add(whole_numbers(2, 2, 2).view(), &[800, 801]).unwrap();
    index.remove(&[3, 300]).unwrap();
    index.save(path).unwrap();
    fs::read(path).unwrap()
}

type Answers = [Result<Vec<Hit>>; 4];

fn answers(index: &Index) -> Answers {
    [
        index.search(3).run(&[1.0, 2.0]),
        index.search(3).filter(|id| id % 50 == 0).run_like(7),
        index.search(2).among(&[5, 400, 801]).run(&[0.0, 0.0]),
        index.search(3).weights(&[1.0, 0.0]).run(&[6.0, 0.0]),
    ]
}

#[test]
fn every_cut_and_every_flipped_bit_gives_an_error_or_the_same_answer() {
    let folder = tempfile::tempdir().unwrap();
    let (path, copy) = (folder.path().join("index"), folder.path().join("copy"));
    let whole = small_file(&path);
    let expected = answers(&Index::load(&path).unwrap()).map(Result::unwrap);

    let file = fs::File::options().write(true).open(&path).unwrap();
    let put = |at: usize, byte: u8| {
        use std::io::{Seek, SeekFrom, Write};
        (&file).seek(SeekFrom::Start(at as u64)).and_then(|_| (&file).write_all(&[byte])).unwrap();
    };
    let mut opened = 0;
    for (at, &byte) in whole.iter().enumerate() {
        put(at, byte ^ 1 << (at % 8));
        assert!(Index::load(&path).is_err(), "byte {at}");
        if let Ok(index) = mmap(&path) {
            opened += 1;
            for (answer, expected) in answers(&index).into_iter().zip(&expected) {
                assert!(answer.is_err() || &answer.unwrap() == expected, "byte {at}");
            }
            assert!(index.save(&copy).is_err() || Index::load(&copy).is_ok());
            assert_fails(index.verify(), "damaged");
        }
        put(at, byte);
    }
    assert!(opened > 0, "some chunks are checked only when they are read");
    for len in (0..whole.len()).rev() {
        file.set_len(len as u64).unwrap();
        assert!(Index::load(&path).is_err() && mmap(&path).is_err(), "length {len}");
    }
}

/// Makes the checksums right for whatever the body now holds.
fn seal(bytes: &mut [u8]) {
    let body = bytes.len() - 4 * bytes.len().div_ceil(4100);
    let (body, sums) = bytes.split_at_mut(body);
    for (chunk, sum) in body.chunks(4096).zip(sums.chunks_mut(4)) {
        sum.copy_from_slice(&crc32fast::hash(chunk).to_le_bytes());
    }
}

#[test]
fn nonsense_under_right_checksums_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    let whole = small_file(&path);
    let mut opened = 0;
    for (at, &word) in
        (0..whole.len()).step_by(4).zip([u32::MAX, 0, 0x7f7f_ffff, 1, 0xff80_0000].iter().cycle())
    {
        let mut bytes = whole.clone();
        bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
        seal(&mut bytes);
        fs::write(&path, bytes).unwrap();
        if let Ok(index) = Index::load(&path) {
            opened += 1;
            assert!(answers(&index).into_iter().flatten().all(|hits| hits.len() <= 3));
        }
    }
    assert!(opened > 1000);
}

#[test]
fn other_files_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    let mut bytes = small_file(&path);
    bytes[8] = 2;
    fs::write(&path, bytes).unwrap();
    assert_fails(Index::load(&path), "format version 2, and this release reads up to 1");
    fs::write(&path, "lon,lat\n").unwrap();
    assert_fails(mmap(&path), "not a soil-pq file");
    assert_fails(Index::load(folder.path().join("absent")), "absent");
}
