//! One synthetic table, saved in many ways.

use quickcheck::{Gen, QuickCheck};
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use soil_pq::io::CsvReader;
use soil_pq::soil::{Censored, Recipe, Survey};

use crate::{content, parse};

const CLEAN: &str = "Sample ID,Site,Longitude,Latitude,Na,Mn,Mo
7,Müller's Höhe,8.25,46.5,12,1250.5,<0.5
8,Église près du pré,9.125,46.75,,480.25,1.5
9,Ridge,9.5,47.125,30,2100,0.75
";

#[test]
fn the_clean_table_reads_as_written() {
    let table = parse(CLEAN);
    assert_eq!(table.names(), ["Na", "Mn", "Mo"]);
    assert_eq!(table.values().row(0).to_vec(), [12.0, 1250.5, 0.25]);
    assert!(table.values()[[1, 0]].is_nan());
    assert_eq!(table.layout().place(2).map(|place| (place.x, place.y)), Some((9.5, 47.125)));
    assert_eq!((table.label(1), table.text("site").unwrap().get(2)), (Some("8"), "Ridge"));
}

#[test]
fn ordinary_forms_read_alike() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    let each_line = |edit: fn(&str) -> String| CLEAN.lines().map(edit).collect::<String>();
    let forms = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n \n,,,,,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "\t"),
        CLEAN.trim_end().to_uppercase(),
        CLEAN.replace("1250.5", "\"1,250.5\"").replace("2100", "\"2,100\""),
        CLEAN.replace("<0.5", "≤ 0.50").replace(",,", ",-9999,"),
        CLEAN.replace(",,", ",-99,").replace("480.25", "4.8025E+02"),
        CLEAN.replace("Ridge", "\"Ridge, \"\"top\"\"\nnorth\""),
        CLEAN.replace("Ridge", "6\" core"),
        german.replace("1250", "1.250").replace("2100", "2.100"),
        german.replace("1250", "1\u{a0}250").replace("8,25", "8.25").replace("9,", "9."),
        german.replace(';', "\t"),
        format!("\u{feff}sep=|\n{}", CLEAN.replace(',', "|")),
        format!("Results, batch 7\nSamples,3\n\n{CLEAN}"),
        format!("Batch,7,,,,,\n,,Place,Place,Metals,Metals,Metals\n{CLEAN}"),
        format!("{header}\n,,deg,deg,mg/kg,mg/kg,mg/kg\nLOD,,,,1,5,0.5\n{rows}"),
        format!("{header}\n,,-,-,-,-,\n{rows}"),
        format!("{header},\n{rows}"),
        format!("{header}\n{}", rows.replace('\n', ",\n")),
        format!("{CLEAN}Total,,,,42,3830.75,2.25\n\nAll values in mg/kg\n"),
        each_line(|line| format!("\"{}\"\r\n", line.replace(',', "\",\""))),
        each_line(|line| format!("\"{}\"\n", line.replace(',', "\", \""))),
    ];
    for form in forms {
        let table = CsvReader::builder().parse(form.as_bytes());
        let table = table.unwrap_or_else(|error| panic!("{error}\n{form}"));
        assert_eq!(content(&table), content(&parse(CLEAN)), "{form}");
        assert_eq!(table.column("mo").unwrap(), 2, "{form}");
    }
}

#[test]
fn the_encodings_of_spreadsheets_are_decoded() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let windows = CLEAN.chars().map(|letter| letter as u8).collect();
    for bytes in [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), windows] {
        let table = CsvReader::builder().parse(&bytes).unwrap();
        assert_eq!(content(&table), content(&parse(CLEAN)));
        assert_eq!(table.texts(), parse(CLEAN).texts());
    }
}

/// Several blocks, in which the last row changes what was assumed of two columns.
#[test]
fn a_long_file_is_judged_whole() {
    let row =
        |row: usize| format!("S{row};\"a;\r\n\"\"b\"\"\";{};1.250;\r\n", ["<2", "3"][row % 2]);
    let rows: String = (0..90_000).map(row).collect();
    let text = format!("id;what;Cu;Mn;state\r\n{rows}last;c;4;2,5;wet\r\n");
    let table = parse(&text);
    assert_eq!((table.len(), table.names().len()), (90_001, 2));
    assert_eq!(table.values().row(89_998).to_vec(), [1.0, 1250.0]);
    assert!(
        (0..90_000).all(|row| (table.censored(row, 0) == Some(Censored::Below)) == (row % 2 == 0))
    );
    assert_eq!(
        (table.label(77_777), table.text("state").unwrap().get(90_000)),
        (Some("S77777"), "wet")
    );

    let error = CsvReader::builder().parse(text.replace(";4;", ";four;").as_bytes()).unwrap_err();
    assert!(error.to_string().starts_with("line 180002, column Cu: \"four\""), "{error}");
}

#[test]
fn random_numbers_survive_every_dialect() {
    fn property(seed: u64, rows: u8, columns: u8) -> bool {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (rows, columns) = (1 + usize::from(rows) % 8, 2 + usize::from(columns) % 5);
        let values: Vec<_> = (0..rows * columns).map(|_| rng.random_range(-9e2..1e5f32)).collect();
        [(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ",")].iter().all(
            |(separator, sign)| {
                let mut text = ["a", "b", "c", "d", "e", "f"][..columns].join(separator);
                for row in values.chunks(columns) {
                    let cells: Vec<_> =
                        row.iter().map(|value| format!("{value:.9}").replace('.', sign)).collect();
                    text = format!("{text}\n{}", cells.join(separator));
                }
                parse(&text).values().iter().eq(&values)
            },
        )
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 5))
        .quickcheck(property as fn(u64, u8, u8) -> bool);
}

#[test]
fn mangled_files_never_panic() {
    let (mut rng, mut read) = (Xoshiro256PlusPlus::seed_from_u64(3), 0);
    for _ in 0..3000 {
        let mut bytes = CLEAN.as_bytes().to_vec();
        for _ in 0..rng.random_range(1..6) {
            let at = rng.random_range(0..bytes.len());
            let end = bytes.len().min(at + rng.random_range(0..3usize).pow(5));
            bytes.splice(at..end, [b"\",;\t\r\n<.-9 \xff"[rng.random_range(0..12)]]);
        }
        if let Ok(table) = CsvReader::builder().parse(&bytes) {
            let rows = Recipe::builder().prepare(&table).and_then(|prepared| prepared.collect());
            assert!(rows.iter().flat_map(|rows| &rows.values).all(|value| value.is_finite()));
            read += 1;
        }
    }
    assert!(read > 100);
}
