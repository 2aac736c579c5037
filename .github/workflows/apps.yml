name: Test and build the apps

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: bash .ci/run
      - run: python packaging/lowest.py

  app:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Test the source
        run: python packaging/run.py test
      - name: Install what checking the window needs
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb xauth xdotool openbox pulseaudio pulseaudio-utils
      - run: python -m pip install -e ".[app]"
      - run: python packaging/build.py
      - name: Check the app itself
        run: python packaging/check_app.py
      - uses: actions/upload-artifact@v4
        with:
          name: annotator-${{ runner.os }}
          path: dist/annotator-*
          if-no-files-found: error
