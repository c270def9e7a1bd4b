//! The admin key: from the settings, else from `admin.key`, else made now. There is no default.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::auth::new_secret;
use crate::data_folder;
use crate::settings::ServerSettings;

pub(crate) struct AdminKey {
    pub secret: String,
    /// Where it was saved, if this start made it.
    pub made: Option<PathBuf>,
}

pub(crate) fn find(settings: &ServerSettings, may_make: bool) -> Result<Option<AdminKey>> {
    if let Some(secret) = &settings.admin_key {
        return Ok(Some(AdminKey { secret: secret.clone(), made: None }));
    }
    let folder = &settings.storage.data_dir;
    let path = folder.join(crate::auth::ADMIN_KEY_FILE);
    match fs::read_to_string(&path) {
        Ok(text) => {
            let secret = text.trim_start_matches('\u{feff}').trim().to_owned();
            ensure!(
                !secret.is_empty(),
                "{} is empty: delete it, and a new admin key is made",
                path.display()
            );
            Ok(Some(AdminKey { secret, made: None }))
        }
        Err(_) if !may_make => Ok(None),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            data_folder::create(folder)?;
            let secret = new_secret();
            save(&path, &secret)
                .with_context(|| format!("cannot save the admin key as {}", path.display()))?;
            Ok(Some(AdminKey { secret, made: Some(path) }))
        }
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Under another name first, so that a crash leaves no half of a key.
fn save(path: &Path, secret: &str) -> std::io::Result<()> {
    let draft = path.with_extension("new");
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(&draft)?;
    writeln!(file, "{secret}")?;
    file.sync_all()?;
    fs::rename(draft, path)
}
