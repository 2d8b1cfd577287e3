//! Finding columns by the names that people type.

use std::collections::HashSet;

use crate::error::{Error, Result};

/// The position of `name` among `known`.
///
/// The closest likeness counts: the very name (`Co` is not `CO`), then any case and spacing, then
/// the name less its unit in brackets.
pub fn find_column(known: &[String], name: &str) -> Result<usize> {
    let wanted = key(name);
    let likenesses: [&dyn Fn(&str) -> bool; 3] =
        [&|known| known.trim() == name.trim(), &|known| key(known) == wanted, &|known| {
            key(bare(known)) == wanted
        }];
    for is_alike in likenesses {
        let mut alike = (0..known.len()).filter(|&column| is_alike(&known[column]));
        match (alike.next(), alike.next()) {
            (Some(column), None) => return Ok(column),
            (Some(a), Some(b)) => {
                let reason = format!("could be {} or {}; write it in full", known[a], known[b]);
                return Err(Error::Column { name: name.into(), reason });
            }
            _ => {}
        }
    }
    Err(Error::UnknownColumn { name: name.into(), known: known.to_vec() })
}

/// The positions of `names`, each once, in the order given. A `*` stands for any letters.
pub fn find_columns(known: &[String], names: &[String]) -> Result<Vec<usize>> {
    let mut columns = Vec::new();
    for name in names {
        match find_column(known, name) {
            Ok(column) => columns.push(column),
            Err(error) if name.contains('*') => {
                let (before, pattern) = (columns.len(), key(name));
                columns.extend((0..known.len()).filter(|&at| fits(&pattern, &key(&known[at]))));
                if columns.len() == before {
                    return Err(error);
                }
            }
            Err(error) => return Err(error),
        }
    }
    let mut seen = HashSet::new();
    columns.retain(|&column| seen.insert(column));
    Ok(columns)
}

pub fn require_distinct(names: &[String]) -> Result<()> {
    let mut seen = HashSet::new();
    names.iter().find(|name| !seen.insert(name.as_str())).map_or(Ok(()), |name| {
        Err(Error::Column { name: name.clone(), reason: "appears twice; rename one".into() })
    })
}

pub fn owned_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    names.into_iter().map(|name| name.as_ref().to_owned()).collect()
}

/// The runs of letters and digits in a name, in lower case.
pub fn name_words(name: &str) -> Vec<String> {
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// A name without its case and spacing.
fn key(name: &str) -> String {
    let letters = name.chars().filter(|&letter| !letter.is_whitespace() && letter != '_');
    letters.flat_map(char::to_lowercase).collect()
}

/// A name less its unit in brackets.
fn bare(name: &str) -> &str {
    name.split(['(', '[']).next().unwrap_or(name)
}

fn fits(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or(""), parts.next_back().unwrap_or(""));
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(names: &[&str]) -> Result<Vec<usize>> {
        let known = ["Co", "CO", "Org C (%)", "clay_sl1", "clay_sl2", "sand_sl1"];
        find_columns(&owned_names(known), &owned_names(names))
    }

    #[test]
    fn the_closest_likeness_wins() {
        assert_eq!(find(&["CO", " Co", "orgc", "Clay SL2", "org_c(%)"]).unwrap(), [1, 0, 2, 4]);
        assert!(find(&["co"]).unwrap_err().to_string().contains("could be Co or CO"));
    }

    #[test]
    fn a_star_stands_for_any_letters() {
        assert_eq!(find(&["*sl1"]).unwrap(), [3, 5]);
        assert_eq!(find(&["c*y*"]).unwrap(), [3, 4]);
        assert!(matches!(find(&["silt*"]), Err(Error::UnknownColumn { .. })));
    }
}
