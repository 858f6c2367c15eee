#!/usr/bin/env bash
# Fetch both ends of the change to refs/foureyes/, with enough history to find where they meet.
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

git rev-parse --verify --quiet HEAD >/dev/null || give_up 2 "There is no checkout here. Run actions/checkout first."
base=${INPUT_BASE:-${GITHUB_BASE_REF:+refs/heads/$GITHUB_BASE_REF}}
head=${INPUT_HEAD:-$(git rev-parse HEAD)}
[[ -n $base ]] || give_up 2 "This run is not for a pull request, so there is no base. Set the base input."

if [[ -n $INPUT_TOKEN ]]; then
  # The token stays off the disk. The empty value drops a header that actions/checkout may have left.
  header="http.$GITHUB_SERVER_URL/.extraheader"
  credentials=$(printf 'x-access-token:%s' "$INPUT_TOKEN" | base64 | tr -d '\n')
  export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0="$header" GIT_CONFIG_VALUE_0=""
  export GIT_CONFIG_KEY_1="$header" GIT_CONFIG_VALUE_1="Authorization: Basic $credentials"
fi

fetch() {
  git fetch --quiet --no-tags --no-recurse-submodules "$@" origin "+$base:refs/foureyes/base" "+$head:refs/foureyes/head" ||
    give_up 2 "The base or the head could not be fetched. Check the base, head and token inputs."
}

if [[ $(git rev-parse --is-shallow-repository) == false ]]; then
  fetch
  exit
fi
# The last depth is git's own word for all of the history.
for depth in 100 1000 2147483647; do
  fetch --depth="$depth"
  git merge-base refs/foureyes/base refs/foureyes/head >/dev/null && exit
done
give_up 2 "The base and the head have no commit in common."
