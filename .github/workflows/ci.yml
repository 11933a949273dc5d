name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --all --check
      - run: cargo clippy --workspace --all-targets --locked -- --deny warnings

      # The tests in Python use Linux's terminals, mounts and limits.
      - name: Every test
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update --quiet=2
          sudo apt-get install --yes --quiet=2 clangd fish fonts-noto-cjk mandoc ripgrep zsh
          scripts/test
      - name: The tests in Rust
        if: runner.os != 'Linux'
        run: cargo test --locked --no-fail-fast

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # These containers have glibc 2.28, so the packages run on older systems than the runners.
          - { os: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { os: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { os: macos-15-intel }
          - { os: macos-15 }
          - { os: windows-2025 }
          - { os: windows-11-arm }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: "22"
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.12"
      - if: matrix.container
        run: echo /opt/python/cp312-cp312/bin >> "$GITHUB_PATH"
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - run: python scripts/package
      - run: python scripts/try_packages.py
      - uses: actions/upload-artifact@v4
        with:
          name: surefile-${{ matrix.os }}
          path: dist/
          if-no-files-found: error
