//! The layout, and where this process gets its worker number.

use std::net::SocketAddr;
use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use firn_core::UnixMillis;
use firn_core::snowflake::{Layout, NODE_BITS};
use firn_runtime::settings::{address, duration};
use firn_store::workers::EtcdUrl;

#[derive(Clone, clap::Args)]
pub struct IdSettings {
    /// Where to serve gRPC [default: off]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub grpc_listen: Option<SocketAddr>,

    #[command(flatten)]
    pub layout: LayoutSettings,

    /// The region in this process's IDs
    #[arg(long, value_name = "N", default_value = "0")]
    pub region: u16,

    /// The worker number: lease (any that is free), a number, ordinal (a StatefulSet pod's), or etcd://host:2379
    #[arg(long, value_name = "SOURCE", default_value = "lease")]
    pub worker_id: WorkerId,

    /// How far ahead a worker number is reserved: how long minting outlasts the store, and a killed process its number
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = lease_length)]
    pub worker_lease: Duration,
}

#[derive(Clone, clap::Args)]
pub struct LayoutSettings {
    /// When the time in an ID begins: a date, an RFC 3339 time or Unix milliseconds
    #[arg(long, value_name = "TIME", default_value_t = Layout::DEFAULT.epoch(), value_parser = epoch)]
    epoch: UnixMillis,

    /// How many of an ID's middle 10 bits are the region's. The worker has the rest, so 0 is the classic layout
    #[arg(long, value_name = "N", default_value_t = Layout::DEFAULT.region_bits(), value_parser = region_bits)]
    region_bits: u8,
}

#[derive(Clone)]
pub enum WorkerId {
    Lease,
    Fixed(u16),
    Etcd(EtcdUrl),
}

impl LayoutSettings {
    pub fn get(&self) -> Layout {
        Layout::new(self.epoch, self.region_bits)
    }
}

impl IdSettings {
    pub fn problems(&self) -> Vec<String> {
        let layout = self.layout.get();
        let beyond = |flag: &str, what: &str, number: u16, count: u16| {
            let (bits, last) = (layout.region_bits(), count - 1);
            (number > last).then(|| {
                format!("{flag}: {what} {number} is out of range; with --region-bits {bits} they run from 0 to {last}")
            })
        };
        let region = beyond("--region (FIRN_REGION)", "region", self.region, layout.regions());
        let worker = beyond("--worker-id (FIRN_WORKER_ID)", "worker", self.workers().start, layout.workers());
        region.into_iter().chain(worker).collect()
    }

    /// The worker numbers that will do.
    pub(super) fn workers(&self) -> Range<u16> {
        match self.worker_id {
            WorkerId::Fixed(number) => number..number.saturating_add(1),
            WorkerId::Lease | WorkerId::Etcd(_) => 0..self.layout.get().workers(),
        }
    }
}

impl FromStr for WorkerId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "lease" => Ok(Self::Lease),
            "ordinal" => {
                let host = host_name();
                let pod = host.split('.').next().unwrap_or_default();
                let ordinal = pod.rsplit_once('-').and_then(|(_, ordinal)| ordinal.parse().ok());
                ordinal.map(Self::Fixed).ok_or_else(|| {
                    format!(
                        "the host name {host:?} does not end in an ordinal, as a StatefulSet's id-gen-0 does"
                    )
                })
            }
            _ if text.starts_with("etcd:") => text.parse().map(Self::Etcd),
            _ => text
                .parse()
                .map(Self::Fixed)
                .map_err(|_| "expected lease, a worker number, ordinal or etcd://host:2379".into()),
        }
    }
}

pub(super) fn host_name() -> String {
    let from_kernel = |_| std::fs::read_to_string("/proc/sys/kernel/hostname");
    std::env::var("HOSTNAME").or_else(from_kernel).map_or("localhost".into(), |name| name.trim().into())
}

fn epoch(text: &str) -> Result<UnixMillis, &'static str> {
    // Early enough for every ID's time to have a four-digit year.
    const LATEST: i64 = 250_000_000_000_000;
    let time = text.parse().map(UnixMillis).or_else(|_| text.parse());
    time.or_else(|_| format!("{text}T00:00:00Z").parse())
        .ok()
        .filter(|time| (0..LATEST).contains(&time.0))
        .ok_or("expected a time from 1970 on, such as 2026-01-01, 2026-01-01T00:00:00Z or 1767225600000")
}

fn region_bits(text: &str) -> Result<u8, &'static str> {
    text.parse().ok().filter(|&bits| bits <= NODE_BITS).ok_or("expected a number from 0 to 10")
}

fn lease_length(text: &str) -> Result<Duration, &'static str> {
    let length = duration(text)?;
    (1..=3600).contains(&length.as_secs()).then_some(length).ok_or("a lease lasts from 1s to 1h")
}
