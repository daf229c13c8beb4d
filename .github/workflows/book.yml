name: Book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      LOSSBOOK_REQUIRE_BROWSER: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ github.event_name == 'schedule' && '3.x' || '3.11' }}
      - name: Install the pinned versions
        if: github.event_name != 'schedule'
        run: python -m pip install --requirement requirements.txt --editable .
      - name: Install the newest versions
        if: github.event_name == 'schedule'
        run: python -m pip install --upgrade --upgrade-strategy eager --editable ".[dev]"
      - name: Lint
        if: runner.os == 'Linux' && github.event_name != 'schedule'
        run: make lint
      - name: Build and test
        run: python -m pytest
      - uses: actions/upload-artifact@v4
        if: runner.os == 'Linux'
        with:
          name: site
          path: _build/html

  # Binder and Colab open notebooks from a branch, so the site goes to one.
  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'schedule'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: site
          path: _build/html
      - name: Push the site to gh-pages
        run: pipx run ghp-import --no-jekyll --no-history --push --force _build/html
