#!/usr/bin/env bash
# Install foureyes from the Action's own folder, with the versions in its lock file.
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

if [[ -n $INPUT_COMMAND ]]; then
  [[ $INPUT_COMMAND == /* && -x $INPUT_COMMAND ]] || give_up 2 "The command input is not the absolute path of a program."
  ln -sf "$INPUT_COMMAND" "$work/foureyes"
  exit
fi

# Python, pip and uv read modules and settings from the current folder, which must not be the checkout.
cd "$GITHUB_ACTION_PATH" || exit
if ! command -v uv >/dev/null; then
  { python3 -I -m venv "$work/uv" && "$work/uv/bin/pip" install --quiet --disable-pip-version-check uv==0.14.0; } ||
    give_up 3 "uv could not be installed. Put it on the runner's PATH."
  PATH="$work/uv/bin:$PATH"
fi
UV_PROJECT_ENVIRONMENT="$work/venv" uv sync --quiet --frozen --no-dev --no-editable ||
  give_up 3 "foureyes could not be installed. The log says why."
ln -sf "$work/venv/bin/foureyes" "$work/foureyes"
