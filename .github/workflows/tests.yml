name: tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  everything:
    runs-on: ubuntu-latest
    container: python:3.14-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: git config --global --add safe.directory "$PWD" && .ci/run
  desktop:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 15
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y xvfb openbox x11-utils xdotool
      - run: pip install . pytest hypothesis
      - run: pytest tests/test_gui_server/surfaces/desktop/test_driver.py
      - name: Drive Notepad or TextEdit
        if: runner.os != 'Linux' && !cancelled()
        run: pytest tests/test_gui_server/surfaces/desktop/check_native_editor.py
