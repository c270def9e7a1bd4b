//! Feeds made-up batches to the real intake, and prints the seconds that it took: of CPU time, then on the clock.
//! Every flush, merge and deletion that they cause is included. The benchmarks of statistics run it.

mod rows;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bytes::Bytes;
use clap::Parser;
use firn_analytics::{AnalyticsSettings, Intake};
use firn_bus::Consumer;
use firn_core::UnixMillis;
use firn_core::stats::Shard;
use firn_proto::clicks::{Click, ClickBatch, FORMAT};
use firn_store::clicks::Enough;
use futures_util::{StreamExt, TryStreamExt, stream};
use prost::Message;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// As many as a full segment of the journal holds.
const CLICKS_A_BATCH: u64 = 5000;
const BATCHES_AT_ONCE: usize = 4;
const BATCHES_A_TIDY: usize = 100;
const VISITORS: usize = 100_003;

#[derive(Parser)]
struct Flags {
    #[arg(long)]
    data_dir: PathBuf,
    #[arg(long)]
    store: Option<firn_store::scylla::StoreUrl>,
    /// Only queue the batches here, for analytics replicas to take in
    #[arg(long)]
    broker: Option<firn_bus::BrokerUrl>,
    /// Each batch goes to one of this many shards, at random
    #[arg(long, default_value = "1")]
    shards: u8,
    #[arg(long)]
    clicks: u64,
    /// The links are this many IDs from `--first-link` on, and are clicked by Zipf's law
    #[arg(long)]
    links: usize,
    #[arg(long)]
    first_link: u64,
    /// The clicks of the `n`th link count under the `n`th of these, in rotation [default: the default domain]
    #[arg(long, value_delimiter = ',')]
    domains: Vec<String>,
    /// The clicks are spread evenly over the last so many days. With 0 they happen as they are fed
    #[arg(long)]
    days: u32,
    /// Also write the clicks to this file, as a table
    #[arg(long)]
    rows: Option<PathBuf>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let flags = Flags::parse();
    if let Some(url) = &flags.broker {
        let bus = firn_bus::RabbitBus::connect(url).await;
        for batch in batches(&flags) {
            bus.publish(batch).await?;
        }
        println!("0 0");
        return Ok(());
    }
    let clicks = match &flags.store {
        Some(url) => firn_store::scylla::open(url).await?.clicks,
        None => firn_store::sqlite::open(&flags.data_dir)?.clicks,
    };
    let settings = AnalyticsSettings { click_retention: days(flags.days + 1), keep_salts: true };
    let intake = Intake::new(clicks.clone(), Arc::default(), &settings);
    let (sender, mut receiver) = tokio::sync::mpsc::channel(BATCHES_AT_ONCE);
    let began = Instant::now();
    let maker = std::thread::spawn(move || {
        let mut table = flags.rows.as_ref().map(File::create).transpose()?.map(BufWriter::new);
        for batch in batches(&flags) {
            table.iter_mut().try_for_each(|table| rows::write(batch.clone(), table))?;
            sender.blocking_send(batch)?;
        }
        table.iter_mut().try_for_each(Write::flush)?;
        cpu_seconds("thread-self")
    });

    // As if later, so that the runs which a merge has replaced are deleted too.
    let tidy = |seconds| clicks.tidy(UnixMillis::now() + Duration::from_secs(seconds), UnixMillis(0));
    while !(receiver.is_closed() && receiver.is_empty()) {
        let some = stream::poll_fn(|context| receiver.poll_recv(context)).take(BATCHES_A_TIDY);
        some.map(Ok).try_for_each_concurrent(BATCHES_AT_ONCE, |batch| intake.consume(batch)).await?;
        tidy(180).await?;
    }
    clicks.flush(UnixMillis::now(), Enough::Anything).await?;
    // Late enough to pass over the rests between digests.
    tidy(1800).await?;
    let making = maker.join().ok().context("making the batches failed")??;
    println!("{} {}", cpu_seconds("self")? - making, began.elapsed().as_secs_f64());
    Ok(())
}

fn batches(flags: &Flags) -> impl Iterator<Item = Bytes> {
    let mut random = StdRng::seed_from_u64(flags.clicks);
    let visitors: Vec<_> = (0..VISITORS).map(|_| visitor(&mut random).encode_to_vec()).collect();
    let utm: Vec<Bytes> =
        (0..53).map(|n| format!("utm_source=letter&utm_medium=email&utm_campaign=c{n}").into()).collect();
    let domains = Vec::from_iter(flags.domains.iter().cloned().map(Bytes::from));
    let span = days(flags.days).as_millis() as i64;
    (0..flags.clicks).step_by(CLICKS_A_BATCH as usize).map(move |first| {
        let id = Shard(rand::random_range(0..flags.shards)).batch_id(rand::random());
        let id = Bytes::copy_from_slice(&id.to_be_bytes());
        let (mut batch, now) =
            (ClickBatch { format: FORMAT, id, clicks: Vec::new() }.encode_to_vec(), UnixMillis::now());
        for number in first..flags.clicks.min(first + CLICKS_A_BATCH) {
            // Popular links are not neighbours.
            let link = zipf(flags.links, &mut random) * 1_000_003 % flags.links;
            let own = Click {
                at: now.0 - span + (span as f64 * number as f64 / flags.clicks as f64) as i64,
                link_id: flags.first_link + link as u64,
                domain: link.checked_rem(domains.len()).map(|n| domains[n].clone()).unwrap_or_default(),
                utm: if link.is_multiple_of(4) { utm[link % utm.len()].clone() } else { Bytes::new() },
                ..Click::default()
            };
            // Protobuf merges messages that follow each other, so a click is its own fields and then a visitor's.
            let visitor = &visitors[random.random_range(0..VISITORS)];
            prost::encoding::encode_key(3, prost::encoding::WireType::LengthDelimited, &mut batch);
            prost::encoding::encode_varint((own.encoded_len() + visitor.len()) as u64, &mut batch);
            own.encode_raw(&mut batch);
            batch.extend_from_slice(visitor);
        }
        batch.into()
    })
}

/// Some 800 agents, 2,000 referrers and 100 countries, the first of each far more often than the last.
fn visitor(random: &mut StdRng) -> Click {
    let (version, site, country) = (zipf(200, random), zipf(2000, random), zipf(100, random) as u8);
    let platform = match random.random_range(0..20) {
        0..=5 => {
            "(Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Safari/537.36 Chrome/140.0."
        }
        6..=11 => {
            "(Linux; Android 14; SM-S918B) AppleWebKit/537.36 (KHTML, like Gecko) Mobile Safari/537.36 Chrome/140.0."
        }
        12..=16 => {
            "(iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Safari/604."
        }
        17..=18 => "(X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.",
        _ => "(compatible; ExampleBot; +https://bot.example/) Version/",
    };
    Click {
        address: Bytes::copy_from_slice(&random.random::<[u8; 4]>()),
        user_agent: format!("Mozilla/5.0 {platform}{version}").into(),
        referrer: if random.random_bool(0.7) {
            format!("https://news{site}.example/").into()
        } else {
            Bytes::new()
        },
        country: vec![b'A' + country / 20, b'A' + country % 20].into(),
        ..Click::default()
    }
}

/// Below `count`, with odds of about 1/`n` for the `n`th.
fn zipf(count: usize, random: &mut StdRng) -> usize {
    ((count as f64 + 1.0).powf(random.random()) as usize - 1).min(count - 1)
}

fn days(count: u32) -> Duration {
    Duration::from_secs(24 * 3600) * count
}

/// Linux counts it in hundredths.
fn cpu_seconds(of: &str) -> Result<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{of}/stat")).context("this needs Linux")?;
    let (_, fields) = stat.rsplit_once(") ").context("/proc has changed its format")?;
    Ok(fields.split(' ').skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}
