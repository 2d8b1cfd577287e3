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
    let folder = tempfile::tempdir().unwrap();
    let read = |bytes: &[u8]| {
        fs::write(folder.path().join("rows.npy"), bytes).unwrap();
        soil_pq::io::read_npy(folder.path().join("rows.npy"))
    };
    let file = |kind: &str, fortran: &str, shape: &str, values: &[u8]| {
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), values].concat()
    };
    let narrow = bytemuck::cast_slice(&[1.5_f32, -2.0, 3.0, 4.0, 5.0, 6.0]);
    let whole = file("<f4", "False", "(2, 3)", narrow);
    assert_eq!(read(&whole).unwrap(), array![[1.5, -2.0, 3.0], [4.0, 5.0, 6.0]]);
    let wide: Vec<f64> = (0..30_000).map(f64::from).collect();
    let rows = read(&file("<f8", "True", "(10000, 3)", bytemuck::cast_slice(&wide))).unwrap();
    assert_eq!(rows.row(9999), array![9999.0, 19_999.0, 29_999.0]);

    (0..whole.len()).for_each(|len| assert_fails(read(&whole[..len]), "rows.npy"));
    assert_fails(read(&file("<f4", "False", "(2, 300000000000)", narrow)), "cut short");
    assert_fails(read(b"\x93NUMPY\x02\x00\x76\x00\xff\xff"), "not a whole .npy file");
    for (kind, shape) in
        [("<i4", "(2, 3)"), (">f4", "(2, 3)"), ("<f4", "(6,)"), ("<f4", "(1, 2, 3)")]
    {
        assert_fails(
            read(&file(kind, "False", shape, narrow)),
            "rows by columns of float32 or float64",
        );
    }
}
