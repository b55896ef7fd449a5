# The real k3s and Cozystack, which the lab cannot run, on the vendors' images.
name: real

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  try:
    strategy:
      fail-fast: false
      matrix:
        distro: [rocky10, ubuntu2404, debian12]
    # Cozystack needs 24 GiB, and the standard runners have 16. Name a larger one in this variable.
    runs-on: ${{ vars.LARGE_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 150
    env:
      DISTRO: ${{ matrix.distro }}
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install --yes qemu-system-x86 qemu-utils
      - run: sudo chown "$USER" /dev/kvm
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo run --locked -- try --distro "$DISTRO" -- kubectl get helmreleases --all-namespaces

  vendors:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked --lib -- --ignored deliver::vendors
