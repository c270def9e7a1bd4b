//! `firn secrets`: the files that compose keeps in a volume, and Kubernetes in a Secret. None is ever replaced.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use firn_runtime::auth::{ADMIN_KEY_FILE, new_secret};
use serde_json::json;
use url::Url;

use crate::output::Output;

const BROKER_URL_FILE: &str = "broker.url";
const OWNER_ONLY: u32 = 0o600;
/// RabbitMQ runs as another user. The folder guards the file.
const READABLE: u32 = 0o644;

#[derive(clap::Args)]
pub struct Secrets {
    /// The folder for admin.key, broker.url and rabbitmq.conf
    #[arg(long, value_name = "FOLDER", default_value = "./firn-secrets")]
    secrets_dir: PathBuf,

    /// Print the admin key, and make nothing
    #[arg(long)]
    show_admin_key: bool,

    /// The key that the services were given instead of admin.key
    #[arg(long, hide = true)]
    admin_key: Option<String>,

    #[command(flatten)]
    output: Output,
}

impl Secrets {
    pub async fn run(self) -> Result<()> {
        if self.show_admin_key {
            let key = self.admin_key.clone().map_or_else(|| self.read(ADMIN_KEY_FILE), Ok)?;
            return self.output.show(&json!({ "admin_key": key }), |_| key.clone());
        }
        let folder = self.secrets_dir.display();
        let mut builder = fs::DirBuilder::new();
        std::os::unix::fs::DirBuilderExt::mode(builder.recursive(true), 0o700)
            .create(&self.secrets_dir)
            .with_context(|| format!("cannot create {folder}"))?;

        let mut made = Vec::new();
        made.extend(self.make(ADMIN_KEY_FILE, &new_secret(), OWNER_ONLY)?);
        let broker = format!("amqp://firn:{}@rabbitmq:5672", new_secret());
        made.extend(self.make(BROKER_URL_FILE, &broker, OWNER_ONLY)?);
        // From the file, so that the two agree even if an earlier run was cut short between them.
        let broker: Url = self.read(BROKER_URL_FILE)?.parse().context("broker.url does not hold a URL")?;
        let (user, password) =
            (broker.username(), broker.password().context("broker.url holds no password")?);
        made.extend(self.make(
            "rabbitmq.conf",
            &format!("default_user = {user}\ndefault_pass = {password}"),
            READABLE,
        )?);

        self.output.show(&json!({ "folder": self.secrets_dir, "made": made }), |_| match &made[..] {
            [] => format!("{folder} has its secrets already"),
            names => format!("Made {} in {folder}", names.join(", ")),
        })
    }

    fn read(&self, name: &str) -> Result<String> {
        let path = self.secrets_dir.join(name);
        Ok(fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?
            .trim()
            .into())
    }

    /// Answers with the name if the file is new. It appears whole or not at all.
    fn make(&self, name: &'static str, text: &str, mode: u32) -> Result<Option<&'static str>> {
        let path = self.secrets_dir.join(name);
        if path.exists() {
            return Ok(None);
        }
        let save = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.secrets_dir)?;
            writeln!(draft, "{text}")?;
            draft.as_file().set_permissions(Permissions::from_mode(mode))?;
            draft.as_file().sync_all()?;
            anyhow::Ok(draft.persist_noclobber(&path)?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Some(name))
    }
}
