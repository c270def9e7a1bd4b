//! Base62, with the alphabet `0-9a-zA-Z`.

pub const ALPHABET: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it is empty")]
    Empty,
    #[error("{0:?} is not a Base62 digit")]
    Digit(char),
    #[error("it does not fit in 64 bits")]
    Overflow,
}

pub fn encode(mut number: u64) -> String {
    let mut digits = Vec::with_capacity(11);
    loop {
        digits.push(ALPHABET[(number % 62) as usize]);
        number /= 62;
        if number == 0 {
            return digits.into_iter().rev().map(char::from).collect();
        }
    }
}

pub fn decode(text: &str) -> Result<u64, DecodeError> {
    if text.is_empty() {
        return Err(DecodeError::Empty);
    }
    text.chars().try_fold(0u64, |number, digit| {
        let value =
            ALPHABET.iter().position(|&known| char::from(known) == digit).ok_or(DecodeError::Digit(digit))?;
        number
            .checked_mul(62)
            .and_then(|number| number.checked_add(value as u64))
            .ok_or(DecodeError::Overflow)
    })
}
