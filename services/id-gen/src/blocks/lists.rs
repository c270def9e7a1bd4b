//! Loading and removing block lists.

use std::time::Duration;

use bytes::Bytes;
use firn_access::{Action, Actor, Resource};
use firn_core::UnixMillis;
use firn_core::block_list::{BlockListPart, PARTS, hosts_on};
use firn_directory::BlockList;
use firn_store::registry::Record;
use serde::Serialize;
use serde_json::json;
use tokio::sync::Mutex;
use utoipa::ToSchema;

use super::{BlockError, Blocks};
use crate::audit::By;
use crate::error::{Failure, Invalid};
use crate::names::name;

pub(crate) const MAX_FILE_BYTES: usize = 64 << 20;
const MAX_HOSTS: usize = 1_000_000;
const MAX_LISTS: usize = 10;
/// A part is one cell in the store.
const MAX_PART_BYTES: usize = 1 << 20;
const SKIPPED_SHOWN: usize = 10;
const TURN_WAIT: Duration = Duration::from_secs(120);

/// Two loads at once would leave a mixture of both.
static TURN: Mutex<()> = Mutex::const_new(());

pub(crate) struct Loaded {
    pub list: BlockList,
    pub skipped: u64,
    pub first_skipped: Vec<SkippedLine>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct SkippedLine {
    line: u64,
    text: String,
}

#[derive(Default)]
struct Parsed {
    parts: Vec<BlockListPart>,
    skipped: u64,
    first_skipped: Vec<SkippedLine>,
}

impl Blocks {
    pub async fn lists(&self, actor: &Actor) -> Result<Vec<BlockList>, BlockError> {
        actor.may(Action::ManageBlockedHosts, Resource::Server)?;
        self.directory.catch_up().await?;
        Ok(self.directory.snapshot().block_lists())
    }

    /// Replaces the list of this name. If it is cut short, loading the file again finishes it.
    pub async fn load_list(&self, actor: &Actor, list: &str, file: Bytes) -> Result<Loaded, BlockError> {
        let (list, _turn) = (name("name", list)?, turn().await?);
        if self.lists(actor).await?.iter().filter(|other| other.name != list).count() >= MAX_LISTS {
            return Err(BlockError::TooManyLists(MAX_LISTS));
        }
        if self.registry.upgrade_is_unfinished().await? {
            return Err(BlockError::UpgradeUnfinished);
        }
        let named = list.clone();
        let parsing = firn_pace::in_background(move || parse(&named, &file));
        let Parsed { parts, skipped, first_skipped } = parsing.await.map_err(Failure::internal)??;
        for part in parts {
            if part.text_bytes() == 0 {
                self.registry.remove::<BlockListPart>(&part.name()).await?;
            } else {
                self.registry.set(&part).await?;
            }
            // Part by part, so that no process stops to read the whole list at once.
            self.directory.announce().await;
        }
        self.audit.record([By::server_admin(actor).did("block_list.loaded", &list, json!({}))]).await?;
        let loaded = self.lists(actor).await?.into_iter().find(|loaded| loaded.name == list);
        let list =
            loaded.ok_or_else(|| Failure::Busy("the list was removed while it was being loaded".into()))?;
        Ok(Loaded { list, skipped, first_skipped })
    }

    pub async fn remove_list(&self, actor: &Actor, list: &str) -> Result<(), BlockError> {
        let _turn = turn().await?;
        if self.lists(actor).await?.iter().all(|known| known.name != list) {
            return Err(BlockError::NotFound(format!("there is no block list {list}")));
        }
        for number in 0..PARTS {
            self.registry.remove::<BlockListPart>(&BlockListPart::name_of(list, number)).await?;
        }
        self.directory.announce().await;
        Ok(self.audit.record([By::server_admin(actor).did("block_list.removed", list, json!({}))]).await?)
    }
}

async fn turn() -> Result<impl Sized, Failure> {
    let busy = |_| Failure::Busy("another block list is being loaded; try again".into());
    tokio::time::timeout(TURN_WAIT, TURN.lock()).await.map_err(busy)
}

fn parse(list: &str, file: &[u8]) -> Result<Parsed, Invalid> {
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let (mut hosts, mut parsed) = (Vec::new(), Parsed::default());
    let too_long =
        || Invalid::new("body", "a block list holds at most 1,000,000 hosts, in about 60 MiB: split it");
    for (text, line) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
        if let Some(found) = hosts_on(text) {
            hosts.extend(found);
        } else {
            parsed.skipped += 1;
            if parsed.first_skipped.len() < SKIPPED_SHOWN {
                parsed.first_skipped.push(SkippedLine { line, text: text.chars().take(100).collect() });
            }
        }
        if hosts.len() > MAX_HOSTS {
            return Err(too_long());
        }
    }
    if hosts.is_empty() {
        return Err(Invalid::new(
            "body",
            "the file names no host: expected one on each line, such as bad.example",
        ));
    }
    parsed.parts = BlockListPart::split(list, hosts, UnixMillis::now());
    if parsed.parts.iter().any(|part| part.text_bytes() > MAX_PART_BYTES) {
        Err(too_long())
    } else {
        Ok(parsed)
    }
}
