# shellcheck shell=bash
# What the Action's steps share. Everything that they write is outside the checkout.
set -euo pipefail

work="$RUNNER_TEMP/foureyes"
export FOUREYES_HOME="$work/state" CODEX_HOME="$work/codex"
mkdir -p "$CODEX_HOME"

foureyes() {
  "$work/foureyes" "$@"
}

# Usage: give_up EXIT_CODE MESSAGE. The message is never text from the change.
give_up() {
  echo "::error title=Not reviewed::$2"
  printf '## ⚠️ Not reviewed\n\n%s\n' "$2" >>"$GITHUB_STEP_SUMMARY"
  exit "$1"
}
