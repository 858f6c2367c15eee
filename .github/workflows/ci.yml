name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: uv sync
      - run: uv run ruff check
      - run: uv run ruff format --check
      - run: uv run lint-imports
      - run: uv run mypy
      - run: uv run mypy --platform darwin src/foureyes/process
      - run: uv run mypy --platform win32 src/foureyes/process

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
        include:
          - os: ubuntu-latest
            python: "3.12"
          # Its regular expressions have the faults of Debian 12's Python.
          - os: ubuntu-latest
            python: "3.11.3"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Allow user namespaces, which Codex's sandbox and the pid reuse test need
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the newest Codex with its npm launcher
        if: runner.os == 'Linux'
        run: |
          npm install --silent --prefix "$RUNNER_TEMP/npm" @openai/codex
          echo "FOUREYES_TEST_NPM_CODEX=$RUNNER_TEMP/npm/node_modules/.bin/codex" >> "$GITHUB_ENV"
      - run: uv sync
      - run: uv run pytest

  faults:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: uv run python benchmarks/faults.py --client foureyes
      - run: uv run python benchmarks/supervision.py cycles
