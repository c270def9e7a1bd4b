//! What a visit is answered with.

mod location;
mod rules;
mod spelling;
mod target;
mod template;

use firn_core::link::Origin;
use firn_core::visit::Target;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn destination(url: &str) -> Destination {
    Destination::parse(url, &[]).unwrap()
}

/// A link to `https://example.com/own`, with these fields changed.
fn target(fields: Value) -> Target {
    let key = LinkKey { domain: Domain::Default, code: "code".parse().unwrap() };
    let link =
        Link::new(Id::from_bits(1), key, Origin::Chosen, destination("example.com/own"), UnixMillis(0));
    let mut json = serde_json::to_value(link).unwrap();
    json.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value::<Link>(json).unwrap().into()
}

fn at(time: &str) -> UnixMillis {
    time.parse().unwrap()
}
