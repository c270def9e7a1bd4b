//! The pieces of the stored formats: varints, fixed words, counted bytes, and a versioned, compressed envelope.

/// The first byte of whatever [`pack`] makes.
const FORMAT: u8 = 1;
/// LZ4 cannot expand by more.
const MAX_EXPANSION: usize = 255;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the statistics are damaged, or in a format that this version does not know")]
pub struct Malformed;

pub fn pack(raw: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::block::compress(raw);
    let mut packed = Vec::with_capacity(compressed.len() + 6);
    packed.push(FORMAT);
    packed.put_number(raw.len() as u64);
    packed.extend_from_slice(&compressed);
    packed
}

pub fn unpack(packed: &[u8]) -> Result<Vec<u8>, Malformed> {
    let mut reader = Reader(packed.strip_prefix(&[FORMAT]).ok_or(Malformed)?);
    let length = reader.number()? as usize;
    if length > packed.len() * MAX_EXPANSION {
        return Err(Malformed);
    }
    lz4_flex::block::decompress(reader.0, length).map_err(|_| Malformed)
}

/// What [`unpack`] would allocate.
pub fn unpacked_length(packed: &[u8]) -> Result<u64, Malformed> {
    Reader(packed.strip_prefix(&[FORMAT]).ok_or(Malformed)?).number()
}

pub trait Put {
    fn put_number(&mut self, number: u64);
    fn put_word(&mut self, word: u64);
    fn put_bytes(&mut self, bytes: &[u8]);
}

impl Put for Vec<u8> {
    #[inline]
    fn put_number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
    fn put_word(&mut self, word: u64) {
        self.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_number(bytes.len() as u64);
        // An empty slice points nowhere, which sends glibc's vector code down a very slow path.
        if !bytes.is_empty() {
            self.extend_from_slice(bytes);
        }
    }
}

/// What is left to read.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64, Malformed> {
        let (mut number, mut shift) = (0, 0);
        while shift < 64 {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
            shift += 7;
        }
        Err(Malformed)
    }

    #[inline]
    pub fn word(&mut self) -> Result<u64, Malformed> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.number()? as usize;
        self.0.split_off(..length).ok_or(Malformed)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*array)
    }
}
