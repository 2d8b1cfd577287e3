//! Numbering codes as they are met.

use std::collections::HashMap;

/// The distinct codes so far.
#[derive(Default)]
pub(super) struct Register {
    /// One after another.
    pub codes: Vec<u8>,
    /// Each code's number under its [`code_key`], or under the next free key if that was taken.
    numbers: HashMap<u64, u32>,
}

impl Register {
    /// The number of `code`, which is the next one if the code is new.
    pub fn number(&mut self, code: &[u8]) -> usize {
        let (mut key, next) = (code_key(code), self.numbers.len());
        loop {
            let number = *self.numbers.entry(key).or_insert(next as u32) as usize;
            if number == next {
                self.codes.extend(code);
                return number;
            } else if self.codes[number * code.len()..][..code.len()] == *code {
                return number;
            }
            key = key.wrapping_add(1);
        }
    }
}

/// A number for a code: itself, big-endian, up to 8 bytes, and a hash for longer ones.
pub fn code_key(code: &[u8]) -> u64 {
    code.chunks(8).fold(0, |hash, bytes| {
        let product = u128::from(hash) * 0x9e37_79b9_7f4a_7c15;
        let word = bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        (product >> 64) as u64 ^ product as u64 ^ word
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_with_one_key_get_numbers_of_their_own() {
        let plain = [0; 16];
        let mut twin = [1; 16];
        let undo = code_key(&[[1; 8], [0; 8]].concat());
        twin[8..].copy_from_slice(&undo.to_be_bytes());
        assert_eq!(code_key(&twin), code_key(&plain));

        let mut register = Register::default();
        assert_eq!([plain, twin, twin, plain].map(|code| register.number(&code)), [0, 1, 1, 0]);
    }
}
