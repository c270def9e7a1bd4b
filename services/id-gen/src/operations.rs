//! All that a caller can ask of this service. Each way in is a thin adapter over these.

use std::sync::Arc;

use firn_runtime::Context;

use crate::MoreSettings;
use crate::audit::Audit;
use crate::blocks::Blocks;
use crate::codes::Codes;
use crate::dead_links::DeadLinks;
use crate::destinations::Destinations;
use crate::domains::Domains;
use crate::ids::minter::Minter;
use crate::import::Importer;
use crate::keys::Keys;
use crate::links::{LinkSettings, Links};
use crate::people::People;
use crate::shares::Shares;
use crate::stripe::Stripe;
use crate::tags::Tags;
use crate::webhooks::Webhooks;

pub(crate) struct Operations {
    pub links: Arc<Links>,
    pub importer: Arc<Importer>,
    pub domains: Domains,
    pub tags: Tags,
    pub keys: Keys,
    pub blocks: Blocks,
    pub people: People,
    pub audit: Audit,
    pub webhooks: Arc<Webhooks>,
    pub dead_links: Arc<DeadLinks>,
    pub shares: Shares,
    pub stripe: Stripe,
}

impl Operations {
    pub fn new(
        context: &Context,
        minter: Arc<Minter>,
        codes: Arc<Codes>,
        settings: LinkSettings,
        MoreSettings { people, compatible, outbound, checks }: MoreSettings,
    ) -> anyhow::Result<Self> {
        let audit = Audit(context.store.registry.audit_log().clone());
        let (registry, directory) = (|| context.store.registry.clone(), || context.directory.clone());
        let destinations = Destinations { directory: directory(), schemes: settings.allow_schemes };
        let domains = Domains {
            links: context.store.links.clone(),
            registry: registry(),
            directory: directory(),
            destinations: destinations.clone(),
            audit: audit.clone(),
        };
        let keys = Keys {
            registry: registry(),
            directory: directory(),
            minter: minter.clone(),
            auth: context.auth.clone(),
            audit: audit.clone(),
        };
        let (store, bus) = (context.store.clone(), context.bus.clone());
        let links = Arc::new(Links {
            store,
            bus,
            directory: directory(),
            destinations,
            minter,
            codes,
            knows_countries: context.settings.geo.knows_countries(),
            compatible_apis: compatible.compatible_apis,
            audit: audit.clone(),
        });
        Ok(Self {
            people: People::new(context, people, links.clone(), keys.clone())?,
            importer: Arc::new(Importer {
                links: links.clone(),
                domains: domains.clone(),
                tasks: context.tasks.clone(),
                is_on_cql: context.settings.storage.store.is_some(),
            }),
            webhooks: Arc::new(Webhooks::new(context, links.clone(), &outbound)),
            dead_links: Arc::new(DeadLinks::new(links.clone(), &checks, &outbound)),
            shares: Shares::new(links.clone(), context.auth.clone()),
            stripe: Stripe { registry: registry(), audit: audit.clone() },
            tags: Tags(links.clone()),
            blocks: Blocks { registry: registry(), directory: directory(), audit: audit.clone() },
            links,
            domains,
            keys,
            audit,
        })
    }
}
