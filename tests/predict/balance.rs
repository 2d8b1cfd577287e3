//! Balancing, and what a laboratory could have reported.

use quickcheck::{Gen, QuickCheck};
use soil_pq::ndarray::{Array2, ArrayView2, Axis, s};
use soil_pq::soil::predict::{Balance, Target};
use soil_pq::soil::{Preset, Table};

use crate::{class_scores, plain, uniform};

const ALL: [Balance; 4] =
    [Balance::Oversample, Balance::Undersample, Balance::Smote, Balance::Copula];

/// Assays in steps of 0.05 above a limit of 0.5, and in tens. The two columns rise together.
fn assays(seed: u64, rows: usize) -> Array2<f32> {
    let latent = uniform(seed, rows, 2);
    Array2::from_shape_fn((rows, 2), |(row, column)| {
        let [shared, own] = [latent[[row, 0]], latent[[row, 1]]];
        match column {
            0 if shared < 0.25 => 0.25,
            0 => (shared * 40.0).round() / 20.0,
            _ => ((shared + 0.3 * own) * 50.0).round() * 10.0,
        }
    })
}

#[test]
fn classes_even_out_and_every_value_is_reportable() {
    fn property(seed: u64, rare: u8) -> bool {
        let rare = 1 + usize::from(rare) % 30;
        let classes: Vec<_> = (0..120).map(|row| if row < rare { 7 } else { 3 }).collect();
        ALL.iter().all(|balance| {
            let (rows, classes) = balance.apply(assays(seed, 120).view(), &classes, seed).unwrap();
            let is_reportable = |x: f32| x == 0.25 || x >= 0.5 && (x * 20.0).round() / 20.0 == x;
            let size = if *balance == Balance::Undersample { rare } else { 120 - rare };
            [3, 7]
                .iter()
                .all(|class| classes.iter().filter(|&other| other == class).count() == size)
                && rows.rows().into_iter().all(|row| is_reportable(row[0]) && row[1] % 10.0 == 0.0)
        })
    }
    let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(100, 4)).tests(30);
    check.quickcheck(property as fn(u64, u8) -> bool);
}

#[test]
fn synthetic_rows_are_new_and_resemble_their_class() {
    let summary = |rows: ArrayView2<'_, f32>| {
        let scores = (&rows - rows.mean_axis(Axis(0)).unwrap()) / rows.std_axis(Axis(0), 0.0);
        let censored = rows.column(0).mapv(|x| f32::from(x == 0.25)).mean().unwrap();
        [censored, (&scores.column(0) * &scores.column(1)).mean().unwrap()]
    };
    let rows = assays(1, 2200);
    let classes: Vec<_> = (0..2200).map(|row| u32::from(row < 200)).collect();
    let real = rows.slice(s![..200, ..]);
    for balance in [Balance::Smote, Balance::Copula] {
        let balanced = balance.apply(rows.view(), &classes, 0).unwrap().0;
        let synthetic = balanced.slice(s![2200.., ..]);
        let is_new = |row| real.rows().into_iter().all(|old| old != row);
        assert!(synthetic.rows().into_iter().filter(|&row| is_new(row)).count() > 100);
        let gaps = summary(synthetic).into_iter().zip(summary(real)).map(|(a, b)| (a - b).abs());
        assert!(gaps.fold(0.0, f32::max) < 0.05, "{balance:?}");
    }
}

#[test]
fn balancing_finds_a_rare_class_and_leaks_nothing() {
    let (table, luck) = (Table::new(["a", "b"], uniform(1, 3000, 2)).unwrap(), uniform(2, 3000, 1));
    let f1 = |is_rare: &dyn Fn(usize) -> bool, balance: Option<Balance>| {
        let target =
            Target::classes((0..3000).map(|row| if is_rare(row) { "rare" } else { "usual" }));
        let builder = balance
            .into_iter()
            .fold(plain(Preset::Soil), |builder, balance| builder.balance(balance));
        class_scores(&builder.train(&table, &target.unwrap()).unwrap().1.scores).f1[0]
    };
    let patterned = |row: usize| table.values()[[row, 0]] < 0.2 && luck[[row, 0]] < 0.25;
    for balance in ALL {
        assert!(f1(&patterned, Some(balance)) > f1(&patterned, None) + 0.1, "{balance:?}");
        assert!(f1(&|row| luck[[row, 0]] < 0.05, Some(balance)) < 0.2, "{balance:?}");
    }
}
