# This workflow has not yet been run on GitHub, and no test has been run on macOS or Windows.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Everything, with the tests that are too slow for each commit.
  linux:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run --all

  # The other end-to-end suites use the tools of Linux, so these two run the unit tests and the
  # recording suite. On Windows that covers appending, which is the only way to the log there.
  other:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup default stable
      - run: cargo test --locked --no-fail-fast -p debug-probe -p debug-probe-macros -p cargo-debug-probe
      - run: cargo test --locked -p debug-probe-tests --test recording
        if: ${{ !cancelled() }}
