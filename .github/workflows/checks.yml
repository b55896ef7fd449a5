name: checks

on:
  push:
    branches: ["**"]
  pull_request:
  # A release runs these first.
  workflow_call:

permissions:
  contents: read

jobs:
  quick:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run quick
