//! The admin key: from the settings, else from `admin.key`, else made now. There is no default. A key that came from a
//! file follows that file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firn_access::new_secret;
use firn_api::auth::Authenticator;

use crate::settings::ServerSettings;
use crate::{Tasks, data_folder};

/// In the data folder.
pub const ADMIN_KEY_FILE: &str = "admin.key";
const REREAD_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct AdminKey {
    pub secret: Option<String>,
    /// `None` if the key itself is a setting.
    pub file: Option<PathBuf>,
    pub was_made_now: bool,
}

pub(crate) fn find(settings: &ServerSettings, may_make: bool) -> Result<AdminKey> {
    if let Some(secret) = &settings.admin_key {
        let named = std::env::var_os("FIRN_ADMIN_KEY_FILE").map(PathBuf::from);
        let file = named.filter(|path| read(path).is_ok_and(|saved| saved == *secret));
        return Ok(AdminKey { secret: Some(secret.clone()), file, was_made_now: false });
    }
    let folder = &settings.storage.data_dir;
    let path = folder.join(ADMIN_KEY_FILE);
    let (secret, was_made_now) = match read(&path) {
        Ok(secret) => {
            ensure!(
                !secret.is_empty(),
                "{} is empty: delete it, and a new admin key is made",
                path.display()
            );
            (Some(secret), false)
        }
        Err(_) if !may_make => (None, false),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            data_folder::create(folder)?;
            (Some(renew(&path)?), true)
        }
        Err(error) => return Err(error).with_context(|| format!("cannot read {}", path.display())),
    };
    Ok(AdminKey { secret, file: Some(path), was_made_now })
}

impl AdminKey {
    pub(crate) fn keep_current(self, auth: Arc<Authenticator>, tasks: &Tasks) {
        let Self { mut secret, file, .. } = self;
        secret.iter().for_each(|secret| auth.set_admin_key(secret));
        let Some(file) = file.map(Arc::new) else { return };
        tasks.spawn_until_stop("following the admin key's file", async move {
            loop {
                tokio::time::sleep(REREAD_EVERY).await;
                let path = file.clone();
                // A file that is missing or empty for a moment leaves the key as it is.
                let saved = tokio::task::spawn_blocking(move || read(&path)).await?.unwrap_or_default();
                if !saved.is_empty() && secret.as_ref() != Some(&saved) {
                    tracing::info!(file = %file.display(), "the admin key was replaced");
                    auth.set_admin_key(secret.insert(saved));
                }
            }
        });
    }
}

fn read(path: &Path) -> io::Result<String> {
    Ok(fs::read_to_string(path)?.trim_start_matches('\u{feff}').trim().into())
}

/// Saves a new key, and answers with it. A file that was there keeps its owner and its mode.
pub fn renew(path: &Path) -> Result<String> {
    let secret = new_secret();
    let save = || {
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        // Under another name first, so that a crash leaves no half of a key.
        let draft = path.with_extension("new");
        let mut file = File::options().mode(0o600).write(true).create(true).truncate(true).open(&draft)?;
        if let Ok(old) = path.metadata() {
            fchown(&file, Some(old.uid()), Some(old.gid()))?;
            file.set_permissions(old.permissions())?;
        }
        writeln!(file, "{secret}")?;
        file.sync_all()?;
        fs::rename(draft, path)
    };
    save().with_context(|| format!("cannot save the admin key as {}", path.display()))?;
    Ok(secret)
}
