# Tests and builds on all three systems. A tag such as v1.0.0 also drafts a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # The bundle runs on systems whose C library is at least as new as the builder's.
    container: debian:12
    steps:
      - uses: actions/checkout@v5
      - run: sh .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: |
            dist/*.deb
            dist/*.tar.gz
          if-no-files-found: error

  windows-and-macos:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows-latest
            python: .venv/Scripts/python
            installer: dist/*-setup.exe
          - system: macos-latest
            python: .venv/bin/python
            installer: dist/*.dmg
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install uv
      - if: runner.os == 'Windows'
        run: choco install nsis --no-progress
      - run: ./run-tests
      - run: packaging/build
      - run: ${{ matrix.python }} packaging/try_bundle.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: ${{ matrix.installer }}
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [linux, windows-and-macos]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
