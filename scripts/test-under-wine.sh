#!/bin/sh
# Run tests on Windows Python under Wine, from Linux. Needs wine (64-bit), micromamba and uv, and no display.
#
#     scripts/test-under-wine.sh [PYTEST ARGUMENTS]
#
# By default it runs the tests that need neither git nor Codex, whose Windows build can't start under Wine 8.
# The first run sets up Python, the dependencies and a Wine prefix in $FOUREYES_WINE. Delete it to start afresh.
set -eu

cd "$(dirname "$0")/.."
work=${FOUREYES_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/foureyes-wine}
python_version=3.11 # From 3.12 on, the platform module asks WMI, which crashes Wine 8.
export WINEPREFIX="$work/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="

if [ ! -e "$work/ready" ]; then
    mkdir -p "$work"
    micromamba create --yes --quiet --prefix "$work/python" --platform win-64 \
        --override-channels --channel conda-forge "python=$python_version"
    uv pip install --quiet --python-platform windows --python-version "$python_version" --target "$work/site" \
        --requirements pyproject.toml --group dev
    wineboot --init
    winecfg -v win10
    touch "$work/ready"
fi

WINEPATH="$(winepath --windows "$work/python/Library/bin")"
PYTHONPATH="$(winepath --windows "$PWD/src");$(winepath --windows "$work/site")"
export WINEPATH PYTHONPATH PYTHONUTF8=1

[ $# -gt 0 ] || set -- tests/process tests/workspace/test_without_git.py
# Python under Wine refuses standard streams that are files, so give it pipes.
status_file=$(mktemp)
trap 'rm -f "$status_file"' EXIT
true | {
    wine "$work/python/python.exe" -m pytest -p no:cacheprovider "$@" 2>&1 || echo $? >"$status_file"
} | cat
[ ! -s "$status_file" ] || exit "$(cat "$status_file")"
