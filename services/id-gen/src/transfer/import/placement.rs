//! Which domain a row belongs on, and whether the caller may put it there.

use firn_core::Domain;
use firn_import::Draft;
use firn_runtime::auth::Caller;
use firn_runtime::{Context, Problem};

use crate::domains;

/// It may not be registered yet.
pub(super) fn domain_of(context: &Context, draft: &Draft) -> Domain {
    let Some(host) = &draft.host else { return Domain::Default };
    let unknown = || if draft.on_default_domain { Domain::Default } else { Domain::Named(host.clone()) };
    context.directory.find_domain(host).unwrap_or_else(unknown)
}

pub(super) fn is_new(context: &Context, domain: &Domain) -> bool {
    matches!(domain, Domain::Named(host) if context.directory.find_domain(host).is_none())
}

pub(super) fn admit(context: &Context, caller: &Caller, domain: &Domain) -> Result<(), Problem> {
    caller
        .require_domain(domain)
        .map_err(|refusal| refusal.in_field(context.directory.domain_name(domain)))?;
    if is_new(context, domain) && caller.require_admin().is_err() {
        let name = domain.as_stored();
        let detail = format!(
            "{name} is not registered, and only an admin key can add it; --domain moves the rows to another"
        );
        return Err(Problem::forbidden("missing_scope", detail));
    }
    domains::require_in_use(context, domain)
}
