//! The links, and the requests for them. Everything is seeded, so each subject and each run gets the same.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use firn_core::link::Origin;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

/// A Snowflake of ten characters in Base62.
const FIRST_ID: u64 = 104_148_763_141_017_605;
pub const CODE_BYTES: usize = 10;
/// More than a subject gets through in a run.
const REQUESTS: usize = 2_000_000;
/// A prime, so that visitors and links meet in ever new pairs.
const VISITORS: usize = 100_003;

#[derive(Clone, Copy)]
pub enum Spread {
    /// The link of rank `n` is asked for 1/`n` as often as the first.
    Zipf,
    Even,
    OneLink,
}

pub struct Workload {
    pub links: usize,
    /// The codes asked for, in order, with nothing between them.
    pub codes: String,
    /// For each visitor, all of a request that follows the code.
    pub visitors: Vec<String>,
    folder: TempDir,
}

impl Workload {
    pub fn new(links: usize, spread: Spread) -> Result<Self> {
        let mut random = StdRng::seed_from_u64(1);
        let popularity = Zipf::new(links);
        let mut codes = String::with_capacity(REQUESTS * CODE_BYTES);
        for _ in 0..REQUESTS {
            codes += &code(match spread {
                // Popular links are not neighbours in the store.
                Spread::Zipf => popularity.draw(&mut random) * 1_000_003 % links,
                Spread::Even => random.random_range(0..links),
                Spread::OneLink => 0,
            });
        }
        let (versions, sites) = (Zipf::new(200), Zipf::new(2000));
        let visitors: Vec<_> = (0..VISITORS).map(|_| visitor(&mut random, &versions, &sites)).collect();
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("codes"), &codes)?;
        std::fs::write(folder.path().join("visitors"), visitors.concat())?;
        std::fs::write(folder.path().join("requests.lua"), include_str!("requests.lua"))?;
        Ok(Self { links, codes, visitors, folder })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn id(number: usize) -> Id {
    Id::from_bits(FIRST_ID + ((number as u64) << 22))
}

pub fn code(number: usize) -> String {
    id(number).base62()
}

/// About 90 characters. One in four belongs to a campaign.
pub fn url(number: usize) -> String {
    let (site, campaign) = (number % 997, number % 53);
    let ending = match number % 4 {
        0 => format!("?utm_source=letter&utm_medium=email&utm_campaign=c{campaign}"),
        _ => "/ten-things-worth-knowing-before-the-first-snow-falls".into(),
    };
    format!("https://www.site{site}.example/p/{number:07}{ending}")
}

pub fn link(number: usize) -> Result<Link> {
    let key = LinkKey { domain: Domain::Default, code: code(number).parse()? };
    let created = UnixMillis(1_792_056_600_123 + number as i64);
    Ok(Link::new(id(number), key, Origin::Generated, Destination::parse(&url(number), &[])?, created))
}

fn visitor(random: &mut StdRng, versions: &Zipf, sites: &Zipf) -> String {
    const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";
    let version = versions.draw(random);
    let chrome = format!("Chrome/{}.0.{}.{version}", 140 - version % 20, 7000 - version);
    let agent = match random.random_range(0..20) {
        0..=5 => format!("Mozilla/5.0 (Windows NT 10.0; Win64; x64) {WEBKIT} {chrome} Safari/537.36"),
        6..=11 => {
            format!("Mozilla/5.0 (Linux; Android 14; SM-S9{version}B) {WEBKIT} {chrome} Mobile Safari/537.36")
        }
        12..=16 => format!(
            "Mozilla/5.0 (iPhone; CPU iPhone OS 18_{version} like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"
        ),
        17..=18 => {
            format!("Mozilla/5.0 (X11; Linux x86_64; rv:1{version}.0) Gecko/20100101 Firefox/1{version}.0")
        }
        _ => "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)".into(),
    };
    let address = std::net::Ipv4Addr::from_bits(random.random_range(0x0b00_0000..0x6400_0000));
    let mut request =
        format!(" HTTP/1.1\r\nHost: localhost\r\nUser-Agent: {agent}\r\nX-Forwarded-For: {address}\r\n");
    if random.random_bool(0.7) {
        let _ = write!(request, "Referer: https://news{}.example/\r\n", sites.draw(random));
    }
    request + "\r\n"
}

/// Running sums of 1/`n`.
struct Zipf(Vec<f64>);

impl Zipf {
    fn new(count: usize) -> Self {
        let mut sum = 0.0;
        let add = |rank| {
            sum += 1.0 / rank as f64;
            sum
        };
        Self((1..=count).map(add).collect())
    }

    fn draw(&self, random: &mut StdRng) -> usize {
        let point = random.random_range(0.0..self.0[self.0.len() - 1]);
        self.0.partition_point(|&sum| sum <= point)
    }
}
