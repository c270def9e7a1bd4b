//! Finds the rows that name the same link. It spreads digests over files and compares one file's at a time, so that
//! memory holds only a small share of the links.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use firn_core::domain::HostName;

use crate::{Entry, FileError, Verdict};

const FILE_BYTES_A_PART: u64 = 4 << 20;
/// Each is an open file.
const MAX_PARTS: u64 = 128;

/// In this order, so that the least of one link's rows is the right one.
type Digest = [u64; 7];
const KEY: std::ops::Range<usize> = 0..2;
const RANK: usize = 2;
const ENTRY: usize = 3;
const LINE: usize = 4;
const URL: usize = 5;
const OLD_HOST: usize = 6;

/// A mark is the line of the row that wins, shifted left by two bits, and one of these. Zero is no mark.
const SAME: u64 = 1;
const SUPERSEDED: u64 = 2;
const CONTESTED: u64 = 3;

pub(crate) struct Tally {
    parts: Vec<BufWriter<File>>,
    hashers: [RandomState; 2],
    entries: u64,
}

impl Tally {
    pub(crate) fn new(file_bytes: u64, scratch: &Path) -> io::Result<Self> {
        let parts = file_bytes.div_ceil(FILE_BYTES_A_PART).clamp(1, MAX_PARTS);
        let parts = (0..parts).map(|_| tempfile::tempfile_in(scratch).map(BufWriter::new));
        Ok(Self { parts: parts.collect::<Result<_, _>>()?, hashers: Default::default(), entries: 0 })
    }

    pub(crate) fn add(&mut self, entry: &Entry, moved_to: Option<&HostName>) -> Result<(), FileError> {
        self.entries += 1;
        let Verdict::Link(draft) = &entry.verdict else { return Ok(()) };
        let host = moved_to.or(draft.host.as_ref());
        let mut digest = Digest::default();
        digest[KEY].copy_from_slice(&self.hashers.each_ref().map(|hasher| match &draft.code {
            Some(code) => hasher.hash_one((host, code)),
            None => hasher.hash_one((host, &draft.url, &draft.title, &draft.tags, draft.max_clicks)),
        }));
        if draft.newest_wins && draft.code.is_some() {
            digest[RANK] = u64::MAX - draft.created_at.map_or(0, |time| time.0.unsigned_abs());
        }
        digest[ENTRY] = self.entries - 1;
        digest[LINE] = entry.line;
        digest[URL] = self.hashers[0].hash_one(&draft.url);
        digest[OLD_HOST] = self.hashers[0].hash_one(&draft.host);
        let part = digest[0] % self.parts.len() as u64;
        Ok(self.parts[part as usize].write_all(digest.map(u64::to_le_bytes).as_flattened())?)
    }

    pub(crate) fn finish(self, scratch: &Path) -> io::Result<Repeats> {
        let mut marks = tempfile::tempfile_in(scratch)?;
        marks.set_len(self.entries * 8)?;
        for part in self.parts {
            let mut part = part.into_inner()?;
            let mut winners = HashMap::<[u64; 2], Digest>::new();
            for digest in digests_in(&mut part)? {
                let digest = digest?;
                let winner = winners.entry([digest[0], digest[1]]).or_insert(digest);
                *winner = digest.min(*winner);
            }
            for digest in digests_in(&mut part)? {
                let row = digest?;
                let winner = &winners[&row[KEY]];
                let kind = if row[ENTRY] == winner[ENTRY] {
                    continue;
                } else if row[URL] == winner[URL] {
                    SAME
                } else if row[RANK] != 0 && row[OLD_HOST] == winner[OLD_HOST] {
                    SUPERSEDED
                } else {
                    CONTESTED
                };
                marks.seek(SeekFrom::Start(row[ENTRY] * 8))?;
                marks.write_all(&(winner[LINE] << 2 | kind).to_le_bytes())?;
            }
        }
        Ok(Repeats(marks))
    }
}

fn digests_in(part: &mut File) -> io::Result<impl Iterator<Item = io::Result<Digest>>> {
    let count = part.metadata()?.len() / size_of::<Digest>() as u64;
    part.rewind()?;
    let mut part = BufReader::new(part);
    Ok((0..count).map(move |_| {
        let mut digest = Digest::default();
        for word in &mut digest {
            *word = next_word(&mut part)?;
        }
        Ok(digest)
    }))
}

fn next_word(from: &mut impl Read) -> io::Result<u64> {
    let mut word = [0; 8];
    from.read_exact(&mut word).map(|()| u64::from_le_bytes(word))
}

/// A mark for each entry.
pub(crate) struct Repeats(File);

pub(crate) struct Marks<'a>(BufReader<&'a File>);

impl Repeats {
    pub(crate) fn reader(&self) -> io::Result<Marks<'_>> {
        let mut marks = BufReader::new(&self.0);
        marks.rewind().map(|()| Marks(marks))
    }
}

impl Marks<'_> {
    /// For every entry, in order.
    pub(crate) fn judge(&mut self, entry: &mut Entry) -> io::Result<()> {
        let mark = next_word(&mut self.0)?;
        let Verdict::Link(draft) = &mut entry.verdict else { return Ok(()) };
        let line = mark >> 2;
        match mark & 3 {
            SAME if draft.code.is_none() => draft.repeated = true,
            SAME => entry.verdict = Verdict::Skipped(format!("line {line} has the same link")),
            SUPERSEDED => {
                entry.verdict =
                    Verdict::Skipped(format!("line {line} has a newer destination for this short link"));
            }
            CONTESTED => {
                entry.verdict = Verdict::Conflict(format!("line {line} gives this code another destination"));
            }
            _ => {}
        }
        Ok(())
    }
}
