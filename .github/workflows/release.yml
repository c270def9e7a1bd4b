# Pushing a tag such as v0.2.0 publishes the programs and the image. This workflow has not been run yet.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  programs:
    name: Program for ${{ matrix.target }}
    strategy:
      matrix:
        include:
          # The older Ubuntu, so that the program runs on older C libraries too.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal --component llvm-tools && rustup default 1.95.0
      - run: cargo xtask pgo
      - name: Check the version, and that it shortens and redirects
        run: |
          test "$(target/pgo/bin/firn --version)" = "firn ${GITHUB_REF_NAME#v}"
          target/pgo/bin/firn serve > /dev/null &
          trap 'kill $!' EXIT
          curl -fsS --retry 30 --retry-delay 1 --retry-all-errors http://127.0.0.1:8080/readyz
          target/pgo/bin/firn shorten example.com/spring --code spring
          test "$(curl -so /dev/null -w '%{redirect_url}' http://127.0.0.1:8080/spring)" = https://example.com/spring
      - name: Pack it
        env:
          NAME: firn-${{ github.ref_name }}-${{ matrix.target }}
        run: |
          mkdir "$NAME"
          cp -R target/pgo/bin/firn LICENSE README.md deploy/systemd "$NAME"
          for service in id-gen redirect analytics; do ln -s firn "$NAME/firn-$service"; done
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with: { name: "${{ matrix.target }}", path: "*.tar.gz" }

  images:
    name: Image for ${{ matrix.architecture }}
    needs: programs
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions: { contents: read, packages: write }
    steps:
      - uses: actions/checkout@v4
      - uses: docker/login-action@v3
        with: { registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}" }
      - env:
          ARCHITECTURE: ${{ matrix.architecture }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$ARCHITECTURE"
          docker build --build-arg PROFILE=dist --tag "$image" .
          docker push "$image"

  publish:
    name: Publish
    needs: [programs, images]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions: { contents: write, packages: write }
    steps:
      - uses: docker/login-action@v3
        with: { registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}" }
      - name: Join the two images under one name
        run: |
          name="ghcr.io/${GITHUB_REPOSITORY,,}" version="${GITHUB_REF_NAME#v}"
          docker buildx imagetools create --tag "$name:$version" --tag "$name:latest" "$name:$version"-{amd64,arm64}
      - uses: actions/download-artifact@v4
        with: { pattern: "*-*-*", merge-multiple: true }
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
