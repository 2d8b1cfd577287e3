use std::fs;

use soil_pq::io::read_fvecs;
use soil_pq::ndarray::array;

use crate::support::*;

#[test]
fn fvecs_are_read_whole_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.fvecs");
    let read = |words: &[u32]| {
        fs::write(&path, bytemuck::cast_slice(words)).unwrap();
        read_fvecs(&path)
    };
    let [a, b] = [1.5_f32, -2.0].map(f32::to_bits);
    assert_eq!(read(&[2, a, b, 2, b, a]).unwrap(), array![[1.5, -2.0], [-2.0, 1.5]]);
    assert_fails(read(&[2, a, b, 2, b]), "cut short");
    assert_fails(read(&[2, a, b, 1, b, a]), "row 1 has 1 values");
    assert_fails(read(&[u32::MAX, a]), "not an .fvecs file");
    assert_fails(read(&[]), "too few");
}

#[test]
#[cfg(feature = "npy")]
fn npy_is_read_in_either_width_and_order() {
    use soil_pq::io::{read_npy, write_npy};
    let folder = tempfile::tempdir().unwrap();
    let (path, rows) =
        (folder.path().join("rows.npy"), array![[1.5_f32, -2.0, 3.0], [4.0, 5.0, 6.0]]);
    write_npy(&path, rows.t()).unwrap();
    assert_eq!(read_npy(&path).unwrap(), rows.t());
    write_npy(&path, rows.mapv(f64::from).view()).unwrap();
    assert_eq!(read_npy(&path).unwrap(), rows);

    let whole = fs::read(&path).unwrap();
    for len in 0..whole.len() {
        fs::write(&path, &whole[..len]).unwrap();
        assert_fails(read_npy(&path), "rows.npy");
    }
    // A shape that would take terabytes, in a header of the same length.
    let header = String::from_utf8_lossy(&whole[10..128])
        .replace("(2, 3)}", "(2, 300000000000)}")
        .replacen(&" ".repeat(11), "", 1);
    fs::write(&path, [&whole[..10], header.as_bytes(), &whole[128..]].concat()).unwrap();
    assert_fails(read_npy(&path), "rows.npy");
    fs::write(&path, b"\x93NUMPY\x02\x00\x76\x00\xff\xff").unwrap();
    assert_fails(read_npy(&path), "over 64 KiB");
    write_npy(&path, array![[1_i32]].view()).unwrap();
    assert_fails(read_npy(&path), "float32 or float64");
}
