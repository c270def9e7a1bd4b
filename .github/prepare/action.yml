name: Prepare
description: Rust, Java 17, Node and micromamba, with the last build's dependencies
runs:
  using: composite
  steps:
    - run: rustup toolchain install 1.95.0 --profile minimal --component rustfmt,clippy && rustup default 1.95.0
      shell: bash
    - uses: Swatinem/rust-cache@v2
    - uses: actions/setup-java@v4
      with: { distribution: temurin, java-version: 17 }
    - uses: actions/setup-node@v4
      with: { node-version: 22 }
    - uses: mamba-org/setup-micromamba@v2
      with: { init-shell: none }
