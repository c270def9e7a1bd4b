//! Four real processes share four worker numbers, and are killed and paused while they mint.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use firn_proto::ids::BatchRequest;
use firn_proto::ids::id_service_client::IdServiceClient;
use firn_testbed::{Process, Signal, eventually};
use tokio::task::{JoinHandle, spawn_blocking};

use super::grpc::{channel, signed};

const TOTAL: u64 = 10_000_000;
const FAULTS: u64 = 8;
const FLAGS: [&str; 6] = ["--grpc-listen", "127.0.0.1:0", "--region-bits", "8", "--worker-lease", "2s"];

/// Runs of consecutive IDs, each with the process that minted it.
#[derive(Default)]
struct Minted {
    runs: Vec<(Range<i64>, u32)>,
    count: u64,
    /// The calls that each process has answered, or refused.
    calls: HashMap<u32, u32>,
    /// Callers are paced, so that the IDs are spread over the faults, but for when a duplicate is likeliest.
    is_hurried: bool,
}

impl Minted {
    /// Answers with how long the caller is to pause.
    fn note(&mut self, process: u32, ids: &[i64]) -> Duration {
        *self.calls.entry(process).or_default() += 1;
        self.count += ids.len() as u64;
        let runs = ids.chunk_by(|one, next| one + 1 == *next);
        self.runs.extend(runs.map(|run| (run[0]..run[0] + run.len() as i64, process)));
        Duration::from_millis(if self.is_hurried { 1 } else { 60 })
    }
}

struct Member {
    process: Process,
    caller: JoinHandle<()>,
}

async fn start(mut command: Command, minted: Arc<Mutex<Minted>>) -> Member {
    let mut process = Process::spawn(command.args(FLAGS)).unwrap();
    let process = spawn_blocking(move || process.await_ready().map(|_| process)).await.unwrap().unwrap();
    let (mut client, id) = (IdServiceClient::new(channel(&process)), process.id());
    let caller = tokio::spawn(async move {
        loop {
            let answer = client.batch(signed("admin", BatchRequest { count: 10_000 })).await;
            let pause = minted
                .lock()
                .unwrap()
                .note(id, &answer.map(|answer| answer.into_inner().ids).unwrap_or_default());
            tokio::time::sleep(pause).await;
        }
    });
    Member { process, caller }
}

async fn no_id_repeats(command: impl Fn() -> Command) {
    let minted = Arc::new(Mutex::new(Minted::default()));
    let mut fleet = Vec::new();
    for _ in 0..4 {
        fleet.push(start(command(), minted.clone()).await);
    }
    let await_ids_of = async |process: u32| {
        let from = minted.lock().unwrap().runs.len();
        let has_minted = async || minted.lock().unwrap().runs[from..].iter().any(|run| run.1 == process);
        eventually("a process to mint", async || has_minted().await.then_some(()).ok_or(process)).await;
    };
    for member in &fleet {
        await_ids_of(member.process.id()).await;
    }
    for fault in 1..=FAULTS {
        let who = fault as usize % 4;
        if fault % 3 == 0 {
            fleet[who].process.kill();
            fleet[who].caller.abort();
            fleet[who] = start(command(), minted.clone()).await;
        } else {
            // Every number is held, so the newcomer takes the paused one's, which then wakes with a call waiting.
            fleet[who].process.signal(Signal::STOP);
            let newcomer = start(command(), minted.clone()).await;
            await_ids_of(newcomer.process.id()).await;
            let woken = fleet[who].process.id();
            let calls = || minted.lock().unwrap().calls.get(&woken).copied().unwrap_or_default();
            let enough = calls() + 30;
            minted.lock().unwrap().is_hurried = true;
            fleet[who].process.signal(Signal::CONT);
            eventually("the woken process to answer", async || {
                (calls() >= enough).then_some(()).ok_or(calls())
            })
            .await;
            minted.lock().unwrap().is_hurried = false;
            std::mem::replace(&mut fleet[who], newcomer).caller.abort();
        }
        await_ids_of(fleet[who].process.id()).await;
        let count = || minted.lock().unwrap().count;
        eventually("more IDs", async || (count() >= TOTAL * fault / FAULTS).then_some(()).ok_or(count()))
            .await;
    }
    fleet.iter().for_each(|member| member.caller.abort());

    let Minted { mut runs, count, .. } = std::mem::take(&mut *minted.lock().unwrap());
    runs.sort_by_key(|(ids, _)| ids.start);
    let overlap = runs.windows(2).find(|pair| pair[0].0.end > pair[1].0.start);
    assert_eq!(overlap, None, "among {count} IDs");
    assert_eq!(runs.iter().map(|run| run.1).collect::<BTreeSet<_>>().len() as u64, 4 + FAULTS);
}

mod on_etcd {
    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    #[ignore = "needs etcd: run `cargo xtask test`"]
    async fn ten_million_ids_hold_no_duplicate() {
        let place = crate::ids::etcd_place();
        super::no_id_repeats(|| crate::ids::ids_only(&place, &[])).await;
    }
}

mod on_cql {
    use firn_testbed::{Backend, TestStore};

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    #[ignore = "needs a CQL server: run `cargo xtask test`"]
    async fn ten_million_ids_hold_no_duplicate() {
        let store = TestStore::private(Backend::Cql).await;
        let flags = ["--listen", "127.0.0.1:0", "--admin-key", "admin", "--workers", "1"];
        super::no_id_repeats(|| crate::ids::settings::serve(&store, &flags)).await;
    }
}
