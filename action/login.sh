#!/usr/bin/env bash
# Give the key to Codex, which keeps it in a file that the Reviewer's sandbox can't read.
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

[[ -n $INPUT_API_KEY ]] ||
  give_up 3 "The api-key input is empty. A pull request from a fork gets secrets only on pull_request_target."
cd "$work" || exit
printf '%s\n' "$INPUT_CODEX_CONFIG" >"$CODEX_HOME/config.toml"
printf '%s\n' "$INPUT_API_KEY" | foureyes login --api-key || give_up 3 "Codex could not log in. The log says why."
