//! Lists the files of `web/` for `include_bytes!`, and names this version of them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=web");
    let mut files = Vec::new();
    collect(Path::new("web"), "", &mut files)?;
    files.sort();

    let (mut digest, mut table) = (DefaultHasher::new(), String::new());
    for name in &files {
        (name, fs::read(Path::new("web").join(name))?).hash(&mut digest);
        table += &format!(
            "({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/web/\", {name:?}))),\n"
        );
    }
    println!("cargo::rustc-env=DASHBOARD_VERSION={:016x}", digest.finish());
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("files.rs"), format!("&[\n{table}]"))?)
}

fn collect(folder: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            collect(&entry.path(), &format!("{name}/"), files)?;
        } else if [".js", ".css", ".svg"].iter().any(|ending| name.ends_with(ending)) {
            files.push(name);
        }
    }
    Ok(())
}
