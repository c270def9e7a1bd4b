//! Shards of the click store. A batch's ID names its shard, so a copy of the batch goes to the same shard however many
//! have been added since.

/// An ID that begins with these bytes holds its shard in the next one. Any other ID belongs to shard 0.
const MARK: [u8; 5] = *b"shard";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shard(pub u8);

impl Shard {
    /// It always exists. It holds the first release's clicks, and the news of imports and purges.
    pub const FIRST: Self = Self(0);
    /// How many there can be.
    pub const MAX: usize = 256;

    pub fn of_batch(id: u128) -> Self {
        id.to_be_bytes().strip_prefix(&MARK).map_or(Self::FIRST, |rest| Self(rest[0]))
    }

    /// Makes a random ID into that of a batch of this shard. 80 of its bits stay.
    pub fn batch_id(self, random: u128) -> u128 {
        let mut id = random.to_be_bytes();
        id[..MARK.len()].copy_from_slice(&MARK);
        id[MARK.len()] = self.0;
        u128::from_be_bytes(id)
    }
}
