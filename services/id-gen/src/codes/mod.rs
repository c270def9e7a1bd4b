//! Generated codes. A code is only proposed here: the conditional insert of its link decides whether it was free.

mod counter;
mod pool;
mod random;

use std::sync::Arc;

use firn_core::code::Strategy;
use firn_core::{Code, Id};
use firn_runtime::Context;
use firn_store::StoreError;

use counter::Counted;
use pool::Pool;
use random::{Alphabet, Random};

const UNGUESSABLE_LENGTH: usize = 12;
const SNOWFLAKE_TRIES: u32 = 3;

#[derive(Clone, clap::Args)]
pub struct CodeSettings {
    /// How codes are generated, unless a link says otherwise: snowflake, random, pool or counter
    #[arg(long, value_name = "STRATEGY", default_value = "snowflake")]
    code_strategy: Strategy,

    /// The length of random and pool codes, from 6 to 64
    #[arg(long, value_name = "N", default_value = "7", value_parser = code_length)]
    code_length: usize,

    /// The letters and digits of random and pool codes [default: all 62]
    #[arg(long, value_name = "CHARACTERS")]
    code_alphabet: Option<Alphabet>,
}

/// What kind of code a link is to get.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CodeKind {
    /// By `--code-strategy`.
    Default,
    By(Strategy),
    /// 12 random characters, for a link with a password or a click limit.
    Unguessable,
}

pub struct Codes {
    strategy: Strategy,
    random: Random,
    pool: Arc<Pool>,
    counted: Counted,
}

impl Codes {
    pub async fn start(context: &Context, settings: &CodeSettings) -> anyhow::Result<Arc<Self>> {
        let alphabet = settings.code_alphabet.clone().unwrap_or_default();
        let pool = Pool::start(context, alphabet.clone(), settings.code_length);
        // Otherwise it lies idle until a link asks for it.
        if settings.code_strategy == Strategy::Pool {
            pool.wake();
        }
        Ok(Arc::new(Self {
            strategy: settings.code_strategy,
            random: Random::new(alphabet, settings.code_length),
            pool,
            counted: Counted::new(context.store.registry.clone()),
        }))
    }

    /// A code for the link `id`. If the insert finds it taken, the caller asks again with a new ID, and `collisions`
    /// says how often that has happened to this link.
    pub(crate) async fn generate(&self, kind: CodeKind, id: Id, collisions: u32) -> Result<Code, StoreError> {
        let strategy = match kind {
            CodeKind::Default => self.strategy,
            CodeKind::By(strategy) => strategy,
            CodeKind::Unguessable => return Ok(Alphabet::default().draw(UNGUESSABLE_LENGTH)),
        };
        let code = match strategy {
            // The IDs that follow a taken one are alike, so they may all be taken.
            Strategy::Snowflake if collisions >= SNOWFLAKE_TRIES => {
                Some(Alphabet::default().draw(UNGUESSABLE_LENGTH))
            }
            // In the first minutes of an epoch, an ID is short enough to spell one of the server's own paths.
            Strategy::Snowflake => id.base62().parse().ok(),
            Strategy::Pool if collisions == 0 => self.pool.take(),
            Strategy::Pool | Strategy::Random => None,
            Strategy::Counter => Some(self.counted.next().await?),
        };
        Ok(code.unwrap_or_else(|| self.random.draw(collisions)))
    }
}

fn code_length(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|length| (6..=64).contains(length)).ok_or("expected a number from 6 to 64")
}
