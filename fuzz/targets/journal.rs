//! Any bytes at all are a segment that can be read, and a damaged one yields the clicks before the damage.

#![no_main]
#![allow(
    dead_code,
    reason = "the journal's format is private to its service, so its files are compiled in here"
)]

#[path = "../../services/redirect/src/journal/click.rs"]
mod click;
#[path = "../../services/redirect/src/journal/format.rs"]
mod format;

use click::Click;
use firn_proto::clicks::ClickBatch;
use format::Contents;
use prost::Message;

libfuzzer_sys::fuzz_target!(|input: (Vec<&[u8]>, &[u8])| {
    let (agents, junk) = input;
    format::read([0; 16], junk.to_vec());

    let mut segment = format::header().to_vec();
    for user_agent in &agents {
        let mut record = [0; format::MAX_RECORD_BYTES];
        let click = Click { at: firn_core::UnixMillis(1), user_agent, ..Click::default() };
        let length = format::write_record(&mut record, &click);
        segment.extend(&record[..length]);
    }
    segment.extend(junk);
    match format::read([7; 16], segment) {
        // Junk with a right checksum is a record, and then the batch may not decode, which analytics handles.
        Contents::Clicks { batch, .. } => match ClickBatch::decode(batch) {
            Ok(batch) => {
                assert!(batch.clicks.len() >= agents.len());
                assert!(
                    agents
                        .iter()
                        .zip(&batch.clicks)
                        .all(|(agent, click)| agent.starts_with(&click.user_agent))
                );
            }
            Err(_) => assert!(junk.len() > 8),
        },
        _ => assert!(agents.is_empty()),
    }
});
