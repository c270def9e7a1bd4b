//! Links.

mod indexes;
mod lists;
mod writes;

use std::sync::Arc;

use firn_core::link::Origin;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_store::links::{Action, Event, LinkStore};
use firn_testbed::{Backend, TestStore, unique};

/// A domain of its own keeps a test apart from the others on a shared keyspace.
struct Fixture {
    links: Arc<dyn LinkStore>,
    domain: Domain,
    store: TestStore,
}

impl Fixture {
    async fn new(backend: Backend) -> Self {
        let store = TestStore::shared(backend).await;
        let domain = Domain::Named(format!("{}.example", unique("links")).parse().unwrap());
        Self { links: store.open().await.links, domain, store }
    }

    fn link(&self, code: &str) -> Link {
        let key = LinkKey { domain: self.domain.clone(), code: code.parse().unwrap() };
        let url = Destination::parse(&format!("https://example.com/{}", unique("page")), &[]).unwrap();
        Link::new(Id::from_bits(rand::random()), key, Origin::Chosen, url, UnixMillis::now())
    }

    async fn stored(&self, link: Link) -> Link {
        assert_eq!(self.links.insert(&link).await.unwrap(), firn_store::links::Claim::Won);
        link
    }

    async fn edit(&self, old: &Link, change: impl FnOnce(&mut Link)) -> Link {
        let (new, event) = next_version(old, change);
        assert_eq!(self.links.replace(old, &new, &event).await.unwrap(), firn_store::Swap::Done);
        new
    }
}

fn next_version(old: &Link, change: impl FnOnce(&mut Link)) -> (Link, Event) {
    let mut new = Link { version: old.version + 1, ..old.clone() };
    change(&mut new);
    let event = Event {
        version: new.version,
        at: new.updated_at,
        by: unique("key"),
        action: Action::Edited,
        changes: vec![],
    };
    (new, event)
}
