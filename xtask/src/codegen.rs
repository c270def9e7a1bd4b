//! Turns `proto/` into the Rust of `crates/proto`, which is checked in so that no build needs `protoc`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use firn_testbed::workspace_root;
use prost::Message;

#[derive(clap::Args)]
pub struct Codegen {
    /// Change nothing, and fail if the checked-in code is out of date
    #[arg(long)]
    check: bool,
}

impl Codegen {
    pub fn run(self) -> Result<()> {
        let sources = workspace_root().join("proto");
        let fresh = tempfile::tempdir()?;
        for file in proto_files(&sources)? {
            let descriptors = protox::compile([&file], [&sources])?;
            if descriptors.file.iter().any(|file| !file.service.is_empty()) {
                // gRPC reflection serves these.
                let name = Path::new(file.file_name().unwrap_or_default()).with_extension("descriptors");
                fs::write(fresh.path().join(name), descriptors.encode_to_vec())?;
            }
            tonic_prost_build::configure()
                .bytes(".")
                .emit_rerun_if_changed(false)
                .out_dir(fresh.path())
                .compile_fds(descriptors)?;
        }
        let generated = workspace_root().join("crates/proto/src/generated");
        for entry in fs::read_dir(fresh.path())? {
            let entry = entry?;
            let (target, content) = (generated.join(entry.file_name()), fs::read(entry.path())?);
            if fs::read(&target).ok().as_ref() != Some(&content) {
                ensure!(!self.check, "{} is out of date: run `cargo xtask codegen`", target.display());
                fs::write(target, content)?;
            }
        }
        Ok(())
    }
}

fn proto_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(proto_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "proto") {
            files.push(path);
        }
    }
    Ok(files)
}
