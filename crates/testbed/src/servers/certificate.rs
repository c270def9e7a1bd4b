//! A certificate for 127.0.0.1, signed by an authority that is made with it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;

use super::tools;

pub struct Certificate(TempDir);

impl Certificate {
    pub fn new() -> Result<Self> {
        Self::with_key("rsa:2048")
    }

    /// With the kind of key that Firn orders certificates for.
    pub fn elliptic() -> Result<Self> {
        Self::with_key("ec -pkeyopt ec_paramgen_curve:P-256")
    }

    fn with_key(kind: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let request = |arguments: &str| {
            let common = "req -x509 -nodes -days 2 -newkey".split(' ').chain(kind.split(' '));
            tools::run(
                tools::command("openssl")?.args(common).args(arguments.split(' ')).current_dir(&folder),
            )
        };
        request("-subj /CN=authority -keyout authority.key -out authority.pem")?;
        request(
            "-subj /CN=server -keyout server.key -out server.crt -CA authority.pem -CAkey authority.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        )?;
        let read = |name| fs::read(folder.path().join(name));
        fs::write(folder.path().join("server.pem"), [read("server.key")?, read("server.crt")?].concat())?;
        Ok(Self(folder))
    }

    /// What a client trusts.
    pub fn authority(&self) -> PathBuf {
        self.0.path().join("authority.pem")
    }

    /// The server's key and then its certificate.
    pub fn server(&self) -> PathBuf {
        self.0.path().join("server.pem")
    }
}
