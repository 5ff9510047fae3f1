# Builds and tests the archive, the wheel and the MCP bundle for each system, and keeps them as the
# run's artefacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, runner: ubuntu-24.04, options: --portable }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm, options: --portable }
          - { name: macos-aarch64, runner: macos-15 }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: windows-x86_64, runner: windows-2025 }
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # With the C runtime linked in, Windows needs no Visual C++ redistributable.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Build the packages
        run: python packaging/package.py ${{ matrix.options }}
      - name: Install each, and run the quick start
        env:
          BRAID_PACKAGES: dist
        run: |
          python -m pip install --requirement packaging/requirements.txt
          python -m pytest packaging
      - uses: actions/upload-artifact@v6
        with:
          name: braid-${{ matrix.name }}
          path: dist/
          if-no-files-found: error
