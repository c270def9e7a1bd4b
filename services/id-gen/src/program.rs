//! The id-gen service in a process of its own.

use std::process::ExitCode;

use firn_runtime::Program;
use firn_runtime::settings::{self, ServerSettings};

use crate::ids::{Ids, WorkerId};
use crate::{IdGenSettings, MoreSettings};

#[derive(clap::Parser)]
#[command(version, about)]
struct Flags {
    /// Serve IDs alone, with no store and no broker. It needs --worker-id etcd://… and --admin-key
    #[arg(long)]
    ids_only: bool,
    #[command(flatten)]
    server: ServerSettings,
    #[command(flatten)]
    start: firn_runtime::StartSettings,
    #[command(flatten)]
    service: IdGenSettings,
    #[command(flatten)]
    more: MoreSettings,
}

impl Flags {
    fn problems(&self) -> Vec<String> {
        let missing =
            if self.ids_only { self.missing_for_ids_only() } else { self.server.missing_for_cluster() };
        missing.into_iter().chain(self.service.problems()).chain(self.more.people.problems()).collect()
    }

    fn missing_for_ids_only(&self) -> Vec<String> {
        let mut missing = Vec::new();
        if !matches!(self.service.ids.worker_id, WorkerId::Etcd(_)) {
            missing.push(
                "--worker-id (FIRN_WORKER_ID): --ids-only has no store, so it needs etcd://host:2379".into(),
            );
        }
        if self.server.admin_key.is_none() {
            missing.push(
                "--admin-key (FIRN_ADMIN_KEY): --ids-only has no store of keys, so it needs this".into(),
            );
        }
        missing
    }
}

/// Reads the command line, and runs until it is told to stop.
// Inlined so that it is compiled with its caller, which a quick build does not spend time optimising.
#[inline]
pub fn main() -> ExitCode {
    let Flags { ids_only, server, start, service, more } = settings::parse(|_| true, Flags::problems);
    let program = Program {
        name: "firn-id-gen",
        settings: server,
        is_front_door: !ids_only,
        needs_backends: !ids_only,
    };
    firn_runtime::exit_code(firn_runtime::run_with(program, start, async |context| {
        Ok(if ids_only {
            vec![Ids::start(context, &service.ids).await? as _]
        } else {
            vec![crate::start_with(context, service, more).await?, crate::compatible::passing_on()]
        })
    }))
}
