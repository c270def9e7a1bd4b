//! Codes from a cryptographically secure generator, which grow longer as their space fills.

use std::str::FromStr;

use firn_core::code::MAX_CHARS;
use firn_core::{Code, base62};
use parking_lot::Mutex;

/// Codes grow for good when this many of a sample's draws follow a collision.
const CROWDED: u32 = 25;
const SAMPLE: u32 = 100;
/// A link that is this unlucky gets a longer code without waiting for the sample.
const COLLISIONS_PER_CHARACTER: u32 = 3;

/// Two or more distinct ASCII letters and digits.
#[derive(Clone)]
pub(super) struct Alphabet(Vec<u8>);

impl Alphabet {
    /// `length` is at least 1.
    pub fn draw(&self, length: usize) -> Code {
        loop {
            let character = |_| char::from(self.0[rand::random_range(0..self.0.len())]);
            // Only one of the server's own paths is no code.
            if let Ok(code) = (0..length.min(MAX_CHARS)).map(character).collect::<String>().parse() {
                return code;
            }
        }
    }

    pub fn spells(&self, code: &Code) -> bool {
        code.as_str().bytes().all(|byte| self.0.contains(&byte))
    }
}

impl Default for Alphabet {
    fn default() -> Self {
        Self(base62::ALPHABET.into())
    }
}

impl FromStr for Alphabet {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut characters = Vec::from(text);
        characters.sort_unstable();
        characters.dedup();
        let fits = characters.len() >= 2 && characters.iter().all(u8::is_ascii_alphanumeric);
        fits.then_some(Self(characters))
            .ok_or("expected two or more ASCII letters and digits, each written out")
    }
}

pub(super) struct Random {
    alphabet: Alphabet,
    sample: Mutex<Sample>,
}

struct Sample {
    length: usize,
    draws: u32,
    redraws: u32,
}

impl Random {
    pub fn new(alphabet: Alphabet, length: usize) -> Self {
        Self { alphabet, sample: Mutex::new(Sample { length, draws: 0, redraws: 0 }) }
    }

    pub fn draw(&self, collisions: u32) -> Code {
        let length = self.sample.lock().count(collisions > 0);
        self.alphabet.draw(length + (collisions / COLLISIONS_PER_CHARACTER) as usize)
    }
}

impl Sample {
    /// Answers with the length to draw.
    fn count(&mut self, is_redraw: bool) -> usize {
        self.draws += 1;
        self.redraws += u32::from(is_redraw);
        if self.redraws == CROWDED {
            self.length += 1;
            tracing::info!(length = self.length, "random codes often collide, so they grow by a character");
        }
        if self.redraws == CROWDED || self.draws == SAMPLE {
            (self.draws, self.redraws) = (0, 0);
        }
        self.length
    }
}
