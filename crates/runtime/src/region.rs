//! `--region` for the services that mint no IDs. The store's address places them, and this flag checks it, so that a
//! region's services can all be given the same settings.

use firn_store::registry::Registry;

#[derive(Clone, Copy, clap::Args)]
pub struct RegionSettings {
    /// The region, as id-gen has it. It is checked against the datacenter in --store
    #[arg(long, value_name = "N")]
    region: Option<u16>,
}

impl RegionSettings {
    pub fn check(self, registry: &Registry) {
        self.region.into_iter().for_each(|region| warn_if_misplaced(region, registry));
    }
}

/// Such a process is still right in all that it does, but stops when its datacenter is cut off.
pub fn warn_if_misplaced(region: u16, registry: &Registry) {
    let (site, topology) = (registry.site(), registry.known_topology());
    let owner = topology.regions().find(|&(number, _)| number == region).map(|(_, owner)| owner);
    let advice = match (owner, site.datacenter.as_deref()) {
        _ if !site.has_several_regions() => return,
        (_, None) => "name this process's datacenter in --store, as ?datacenter=NAME",
        (Some(owner), own) if owner != own => "give this datacenter a --region that has never been used",
        _ => return,
    };
    tracing::warn!(region, "this process depends on other regions: {advice}");
}
