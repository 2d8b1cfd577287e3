use soil_pq::ndarray::{Array2, ArrayView2, array};
use soil_pq::{Index, IvfPq, KMeans, ProductQuantizer, Quantizer, Result, Rotation};

use crate::support::*;

#[test]
fn a_users_own_type_is_a_quantizer() {
    struct Rounding;
    impl Quantizer for Rounding {
        fn columns(&self) -> usize {
            2
        }
        fn code_size(&self) -> usize {
            2
        }
        fn encode(&self, rows: ArrayView2<f32>) -> Result<Array2<u8>> {
            Ok(rows.mapv(|value| value.round() as u8))
        }
        fn decode(&self, codes: ArrayView2<u8>) -> Result<Array2<f32>> {
            Ok(codes.mapv(f32::from))
        }
    }
    let quantizer: Box<dyn Quantizer> = Box::new(Rounding);
    let error = quantizer.reconstruction_error(array![[1.25, 2.0], [0.75, 3.25]].view()).unwrap();
    assert_eq!(error, 3.0 * 0.0625 / 2.0);
}

#[test]
fn rotation_lowers_the_error_on_correlated_columns() {
    let rows = clumps(1, 5000, 13);
    let [plain, pca, opq] = [Rotation::None, Rotation::Pca, Rotation::Opq].map(|rotation| {
        let builder = ProductQuantizer::builder().subspaces(4).centroids(16).rotation(rotation);
        builder.train(rows.view()).unwrap().reconstruction_error(rows.view()).unwrap()
    });
    assert!(pca < 0.7 * plain && opq <= pca, "{plain} {pca} {opq}");
}

#[test]
fn uneven_subspaces_put_the_longer_first() {
    let pq = ProductQuantizer::builder()
        .subspaces(3)
        .centroids(4)
        .train(clumps(2, 50, 7).view())
        .unwrap();
    assert_eq!(
        [0, 1, 2, 3].map(|subspace| pq.codebook(subspace).dim()),
        [(4, 3), (4, 2), (4, 2), (4, 0)]
    );
}

#[test]
fn a_cluster_number_is_little_endian() {
    let rows = clumps(3, 300, 4);
    let kmeans = KMeans::builder().clusters(1000).train(rows.view()).unwrap();
    assert_eq!((kmeans.clusters(), kmeans.code_size()), (300, 2));
    assert_eq!(kmeans.encode(kmeans.codebook()).unwrap().row(258), array![2, 1]);
    assert_eq!(kmeans.reconstruction_error(rows.view()).unwrap(), 0.0);
}

#[test]
fn lists_lower_the_error() {
    let rows = clumps(4, 8000, 8);
    let [one, many] = [1, 300].map(|lists| {
        let model = IvfPq::builder().lists(lists).subspaces(4).train(rows.view()).unwrap();
        assert_eq!((model.lists(), model.code_size()), (lists, 4 + lists.div_ceil(256)));
        model.reconstruction_error(rows.view()).unwrap()
    });
    assert!(many < 0.3 * one, "{one} {many}");
}

#[test]
fn saved_quantizers_give_the_same_codes() {
    let (rows, folder) = (clumps(5, 2000, 9), tempfile::tempdir().unwrap());
    let (rows, path) = (rows.view(), folder.path().join("model"));
    let same = |a: &dyn Quantizer, b: &dyn Quantizer| {
        let codes = a.encode(rows).unwrap();
        assert_eq!(codes, b.encode(rows).unwrap());
        assert_eq!(a.decode(codes.view()).unwrap(), b.decode(codes.view()).unwrap());
    };
    let kmeans = KMeans::builder().clusters(9).train(rows).unwrap();
    kmeans.save(&path).unwrap();
    same(&kmeans, &KMeans::load(&path).unwrap());
    let pq = ProductQuantizer::builder().centroids(9).rotation(Rotation::Pca).train(rows).unwrap();
    pq.save(&path).unwrap();
    same(&pq, &ProductQuantizer::load(&path).unwrap());
    let model = IvfPq::builder().lists(70).train(rows).unwrap();
    model.save(&path).unwrap();
    same(&model, &IvfPq::load(&path).unwrap());

    assert_fails(KMeans::load(&path), "`ivf-pq`, not `k-means`");
    assert_fails(Index::load(&path), "`ivf-pq`, not `index`");
}

#[test]
fn an_index_holds_the_codes_of_a_given_quantizer() {
    let (rows, queries) = with_queries(6, 6000, 10, 20);
    let pq = ProductQuantizer::builder().subspaces(5).centroids(256).train(rows.view()).unwrap();
    let codes = pq.encode(rows.view()).unwrap();
    let index =
        Index::builder().quantizer(pq.clone()).keep_vectors(false).build(rows.view()).unwrap();
    assert_eq!(index.codes().unwrap().1.slice(soil_pq::ndarray::s![.., 1..]), codes);
    for query in slices(&queries) {
        let expected = pq.distance_table(query).unwrap().search(codes.view(), 5).unwrap();
        assert_close(&index.search(5).recall(1.0).run(query).unwrap(), &expected, 1e-5);
    }
}

#[test]
fn foreign_codes_are_refused() {
    let rows = clumps(7, 100, 4);
    let pq = ProductQuantizer::builder().subspaces(2).centroids(5).train(rows.view()).unwrap();
    let codes = array![[0, 1], [4, 5]];
    assert_fails(pq.decode(codes.view()), "row 1");
    assert_fails(pq.distance_table(&[0.0; 4]).unwrap().distances(codes.view()), "row 1");
    assert_fails(pq.symmetric_table(&[9, 0]), "not one of this quantizer's");
    let mut many = Array2::zeros((3000, 2));
    many[[2500, 1]] = 200;
    assert_fails(pq.distance_table(&[0.0; 4]).unwrap().search(many.view(), 1), "row 2500");
    assert_fails(pq.decode(array![[0]].view()), "expected 2 bytes in a code but found 1");
    let model = IvfPq::builder().lists(2).subspaces(1).train(rows.view()).unwrap();
    assert_fails(model.decode(array![[2, 0]].view()), "row 0");
}

#[test]
fn long_codes_keep_the_lengths_of_their_rows_also_once_saved() {
    let rows = whole_numbers(20, 3000, 192);
    let builder = IvfPq::builder().lists(1).rotation(Rotation::None);
    let length_ratio = |model: &IvfPq| {
        let decoded = model.decode(model.encode(rows.view()).unwrap().view()).unwrap();
        decoded.pow2().sum() / rows.pow2().sum()
    };
    assert!(length_ratio(&builder.clone().subspaces(63).train(rows.view()).unwrap()) < 0.9);

    let model = builder.subspaces(96).train(rows.view()).unwrap();
    assert!((0.97..1.03).contains(&length_ratio(&model)), "{}", length_ratio(&model));
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    model.save(&file).unwrap();
    assert_eq!(length_ratio(&IvfPq::load(&file).unwrap()), length_ratio(&model));
}

#[test]
fn a_sample_gets_the_lists_of_the_whole() {
    let rows = clumps(21, 8000, 4);
    let whole = IvfPq::builder().train(rows.view()).unwrap();
    let sample = clumps(21, 1000, 4);
    assert_eq!(
        IvfPq::builder().sample_of(8000).train(sample.view()).unwrap().lists(),
        whole.lists()
    );
}
