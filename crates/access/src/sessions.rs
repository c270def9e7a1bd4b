//! Sessions. Each request reads its person from the store, so every replica sees a change at once.

use std::time::Duration;

use firn_core::Id;
use firn_core::person::Person;
use firn_store::StoreError;
use firn_store::registry::Registry;

use crate::{Actor, Token};

const LOOK_EVERY: Duration = Duration::from_millis(500);

pub(crate) async fn read(registry: &Registry, token: &Token<Id>) -> Result<Option<Actor>, StoreError> {
    let Some(person) = registry.get_readable::<Person>(&token.place.to_string()).await? else {
        return Ok(None);
    };
    let session = person.sessions.iter().find(|session| session.hash == token.hash).cloned();
    Ok(session
        .and_then(|session| Actor::of_session(person, &session))
        .inspect(|actor| watch(registry, actor)))
}

/// For as long as the actor is at work, as on an import or an export.
fn watch(registry: &Registry, actor: &Actor) {
    let (registry, name, credential) = (registry.clone(), actor.id().to_string(), actor.downgrade());
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let Some(credential) = credential.upgrade() else { return };
            let person = registry.get_readable::<Person>(&name).await;
            if person.is_ok_and(|person| credential.is_outdated_by(person.as_ref())) {
                return credential.revoke();
            }
        }
    });
}
