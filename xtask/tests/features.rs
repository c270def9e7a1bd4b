//! `cargo xtask test` builds this package, and then the workspace. A dependency whose features differ between the two is
//! compiled twice, and so is every crate above it.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;

use firn_testbed::servers::tools;
use firn_testbed::{cargo, workspace_root};

fn crates_with_features(selection: &str) -> BTreeSet<String> {
    let mut tree = cargo();
    tree.args(["tree", "--locked", "--prefix=none", "--format={p} {f}", selection]);
    let listed = tools::run(tree.current_dir(workspace_root())).unwrap();
    listed.lines().map(|line| line.trim_end_matches("(*)").trim().into()).collect()
}

#[test]
fn the_tests_reuse_every_crate_that_was_built_for_xtask() {
    let (alone, together) = (crates_with_features("--package=xtask"), crates_with_features("--workspace"));
    assert!(alone.iter().any(|line| line.starts_with("tokio ")), "{alone:?}");
    let built_twice: Vec<_> = alone.difference(&together).collect();
    assert!(built_twice.is_empty(), "name the features that these lack in xtask/Cargo.toml: {built_twice:?}");
}
