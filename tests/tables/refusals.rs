//! Files that must not be guessed at.

use soil_pq::io::CsvReader;

#[test]
fn each_refusal_names_its_cause() {
    let wide = "1,".repeat(20_000);
    for (text, message) in [
        ("Cu,Zn\n1,2\n\n3,4O\n", "line 4, column Zn: \"4O\" is not a number"),
        ("Cu,Zn\r\n1,2\r\n\r\n3,inf\r\n", "line 4, column Zn: \"inf\""),
        ("site,Cu\nA,high\nB,3\nC,4\n", "line 2, column Cu: \"high\""),
        ("Cu,Zn\n1,2\nCu,Zn\n3,4\n", "line 3, column Cu"),
        (
            "Cu,Zn,Mn\n1,2,3\n4,5\n",
            "line 3, column Zn: \"5\" ends its row too early (2 cells, not 3)",
        ),
        ("Cu,Zn\n1,2\n3,4\n4,5,\n", "line 4, column Zn: \"5\" does not end its row"),
        ("Cu,Zn\n1,5,2,5\n3,5,4,5\n", "line 2, column Zn"),
        ("pH\n6,5\n7,5\n", "line 2, column pH"),
        ("Cu;Zn\n1.5;2\n2,5;3\n", "line 3, column Cu: \"2,5\" has another decimal sign"),
        ("Cu;Mn\n1;980\n2;1.250\n", "line 3, column Mn: \"1.250\" may have a decimal sign"),
        ("Cu,site\n1,\"Ridge\n2,Vale\n", "line 2 opens a quote"),
        ("site,Cu\nA,1\n\"B,2\n\"C,3\n", "line 3 opens a quote"),
        ("site,Cu\nA,1\n\",2\n\",3\n", "line 3 opens a quote"),
        ("lon,lat,Cu\n46.5,120.5,1\n", "are not longitude and latitude"),
        ("lon,lat,Cu\n8°15'E,46°30'N,1\n", "column lon: \"8°15'E\" is not a coordinate"),
        ("lon,lat,Cu\n8,46,1\n<9,47,2\n", "column lon: \"<9\" is not a coordinate"),
        ("Cu,Zn\n1,2 mg/kg\n3,4 mg/kg\n", "line 2, column Zn: \"2 mg/kg\" is more than a number"),
        ("Cu,Eh\n1,(20)\n", "line 2, column Eh: \"(20)\" is more than a number"),
        ("Cu Zn\n1 2\n", "no cell is a number"),
        ("PK\x03\x04\x14\0\x06\0", "save it as CSV"),
        ("Cu,Zn\n", "no rows"),
        ("", "no rows"),
        (&wide, "past the limit of 16384"),
    ] {
        let error = CsvReader::builder().parse(text.as_bytes()).expect_err(text).to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn options_repair_what_was_refused() {
    let text = b"Cu;Mn;Zn\n1;980;4O\n2;1.250;41\n";
    let reader = CsvReader::builder().columns(["mn"]);
    assert_eq!(reader.clone().decimal(',').parse(text).unwrap().values()[[1, 0]], 1250.0);
    assert_eq!(reader.clone().decimal('.').parse(text).unwrap().values()[[1, 0]], 1.25);
    let error = reader.decimal(',').parse(b"Mn\n1.5\n").unwrap_err();
    assert!(error.to_string().contains("does not fit the `decimal`"));
}

#[test]
fn an_endless_row_is_refused() {
    for text in ["7".repeat(18 << 20), format!("Cu\n1\n{}", "7".repeat(18 << 20))] {
        let error = CsvReader::builder().parse(text.as_bytes()).unwrap_err();
        assert!(error.to_string().contains("bytes in a row"), "{error}");
    }
}
