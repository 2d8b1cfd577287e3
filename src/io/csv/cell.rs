//! What one cell says: a number, a laboratory's mark, or a word.

/// The sign between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    /// Below this detection limit.
    Below(f64),
    /// Above this end of the range.
    Above(f64),
    /// Below a limit that is not given.
    Undetected,
    Missing,
    Word,
}

impl Cell {
    #[inline]
    pub fn read(text: &[u8], decimal: Decimal) -> Self {
        short_number(text, decimal).map_or_else(|| Self::read_slowly(text, decimal), Self::Number)
    }

    #[inline(never)]
    fn read_slowly(text: &[u8], decimal: Decimal) -> Self {
        match (plain_number(text, decimal), text) {
            (Some(value), _) => Self::Number(value),
            (None, []) => Self::Missing,
            _ => str::from_utf8(text).map_or(Self::Word, |text| Self::read_marked(text, decimal)),
        }
    }

    /// Reads with whichever decimal sign makes sense of `text`.
    pub fn guess(text: &str) -> Self {
        match Self::read(text.as_bytes(), Decimal::Point) {
            Self::Word => Self::read(text.as_bytes(), Decimal::Comma),
            cell => cell,
        }
    }

    pub fn has_number(self) -> bool {
        matches!(self, Self::Number(_) | Self::Below(_) | Self::Above(_))
    }

    fn read_marked(text: &str, decimal: Decimal) -> Self {
        let text = tidy(text);
        let after = |signs: [&str; 3]| {
            let rest = signs.iter().find_map(|sign| text.strip_prefix(sign))?;
            number(rest.trim_start(), decimal)
        };
        if let Some(limit) = after(["<=", "<", "≤"]) {
            return if limit > 0.0 { Self::Below(limit) } else { Self::Word };
        }
        let read = after([">=", ">", "≥"]).map(Self::Above);
        read.or_else(|| number(text, decimal).map(Self::Number)).unwrap_or_else(|| Self::mark(text))
    }

    /// Knows a mark whatever its case, spaces, points and slashes.
    fn mark(text: &str) -> Self {
        let (mut letters, mut length) = ([0; 20], 0);
        for (to, byte) in letters.iter_mut().zip(text.bytes().filter(|byte| !b" ./".contains(byte)))
        {
            (*to, length) = (byte.to_ascii_lowercase(), length + 1);
        }
        match str::from_utf8(&letters[..length]).unwrap_or(text) {
            "" | "-" | "--" | "–" | "—" | "?" | "na" | "#na" | "<na>" | "#nv" | "nan" => {
                Self::Missing
            }
            "null" | "none" | "missing" | "nodata" | "ns" | "nss" | "ins" | "is" | "nr" => {
                Self::Missing
            }
            "nd" | "bd" | "bdl" | "bld" | "blod" | "bloq" | "lod" | "loq" | "notdetected" => {
                Self::Undetected
            }
            "<" | "<dl" | "<ld" | "<lod" | "<loq" | "<mdl" | "<rl" | "belowdetection" => {
                Self::Undetected
            }
            _ => Self::Word,
        }
    }
}

/// A cell without the padding around it, or the quotes that padding kept from being removed.
pub fn tidy(text: &str) -> &str {
    let text =
        text.trim_matches(|c: char| c.is_whitespace() || "\0\u{1a}\u{200b}\u{feff}".contains(c));
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

/// Whether `value` is one of the numbers that stand for no value: three or more nines with a
/// minus, or the end of a raster type's range.
#[inline]
pub fn is_nodata(value: f64) -> bool {
    const CODES: [f64; 6] = [-999.0, -9999.0, -99_999.0, -999_999.0, -32_767.0, -32_768.0];
    #[cold]
    fn is_code(value: f64) -> bool {
        let nines = || value.to_string().bytes().all(|byte| b"-9.".contains(&byte));
        CODES.contains(&value.trunc()) && (value.fract() == 0.0 || nines())
    }
    value.abs() >= 1e30 || value <= -999.0 && is_code(value)
}

/// Up to 15 digits with a decimal sign among them, as nearly all cells are. Such digits and their
/// power of ten are both exact, so one division rounds rightly.
#[inline]
fn short_number(text: &[u8], decimal: Decimal) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let (sign, text) = text.strip_prefix(b"-").map_or((1.0, text), |rest| (-1.0, rest));
    if text.len() > 15 || !text.first()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut decimals) = (0, None);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            _ if byte == decimal.sign() as u8 && decimals.is_none() => {
                decimals = Some(text.len() - 1 - at)
            }
            _ => return None,
        }
    }
    Some(sign * digits as f64 / POWERS[decimals.unwrap_or(0)])
}

/// A number as programs write it, with no thousands marks.
fn plain_number(text: &[u8], decimal: Decimal) -> Option<f64> {
    let parse = |text: &[u8]| fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite());
    match decimal {
        Decimal::Point => parse(text),
        Decimal::Comma if text.contains(&b'.') || !text.last()?.is_ascii_digit() => None,
        Decimal::Comma => parse(
            &text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect::<Vec<_>>(),
        ),
    }
}

/// A number as people and spreadsheets write it: grouped, with a true minus, or in per cent.
fn number(text: &str, decimal: Decimal) -> Option<f64> {
    let text = text.strip_suffix('%').map_or(text, str::trim_end);
    let (sign, text) = text.strip_prefix(['-', '−']).map_or((1.0, text), |rest| (-1.0, rest));
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == decimal.sign()) {
        return None;
    }
    let size = plain_number(text.as_bytes(), decimal).or_else(|| {
        let (whole, fraction) = text.split_at(text.find(decimal.sign()).unwrap_or(text.len()));
        let marks = [decimal.other().sign(), ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
        let mark = whole.chars().find(|c| marks.contains(c))?;
        let groups: Vec<_> = whole.split(mark).collect();
        let [first, middle @ .., last] = &groups[..] else { return None };
        // Indian grouping has pairs before the last three digits.
        let pairs = mark == ',' && middle.iter().all(|group| group.len() == 2);
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && (pairs || middle.iter().all(|group| group.len() == 3))
            && last.len() == 3
            && groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
        plain_number(grouped.then(|| groups.concat() + fraction)?.as_bytes(), decimal)
    });
    size.map(|size| sign * size)
}

#[cfg(test)]
mod tests {
    use super::Cell::*;
    use super::*;

    #[test]
    fn cells_read_alike_with_either_decimal_sign() {
        for (text, expected) in [
            ("1,234.5", Number(1234.5)),
            ("1\u{a0}234.5", Number(1234.5)),
            ("1'234'567", Number(1_234_567.0)),
            ("−1.5e-3", Number(-0.0015)),
            ("12.5 %", Number(12.5)),
            ("\"2.5\"", Number(2.5)),
            ("≤ 0.5", Below(0.5)),
            (">1,500", Above(1500.0)),
            ("< LOD", Undetected),
            ("b.d.l.", Undetected),
            ("N.S.", Missing),
            ("#N/A", Missing),
            ("NaN", Missing),
            ("0,123", Word),
            ("12,34", Word),
            ("1,2e3", Word),
            ("1.2.3", Word),
            ("--5", Word),
            ("0-5", Word),
            ("<0", Word),
            ("inf", Word),
        ] {
            assert_eq!(Cell::read(text.as_bytes(), Decimal::Point), expected, "{text}");
            let swapped = text.replace('.', ";").replace(',', ".").replace(';', ",");
            if text.contains(|c: char| c.is_ascii_digit()) {
                assert_eq!(Cell::read(swapped.as_bytes(), Decimal::Comma), expected, "{swapped}");
            }
        }
    }

    #[test]
    fn short_numbers_round_as_the_standard_library_does() {
        fn property(digits: u64, length: u8, point: u8) -> bool {
            let mut text = (digits % 10u64.pow(1 + u32::from(length) % 14)).to_string();
            text.insert(1 + usize::from(point) % text.len(), '.');
            [format!("-{text}"), text]
                .iter()
                .all(|text| short_number(text.as_bytes(), Decimal::Point) == text.parse().ok())
        }
        crate::testing::check(property as fn(u64, u8, u8) -> bool);
    }

    #[test]
    fn only_runs_of_nines_and_ends_of_ranges_are_nodata() {
        assert!([-999.0, -999.9, -9999.99, -32768.0, -3.4e38].into_iter().all(is_nodata));
        assert!(![999.0, -99.0, -999.5, -1000.0].into_iter().any(is_nodata));
    }
}
