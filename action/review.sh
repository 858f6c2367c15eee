#!/usr/bin/env bash
# Review the fetched change, write its reports, and end with the review's exit code.
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

reports=$(mktemp -d "$work/reports.XXXXXX")
code=0
foureyes review --base foureyes/base --branch foureyes/head --json >"$reports/result.json" || code=$?
workflow=$(jq -r '.workflow // empty' "$reports/result.json")
[[ -n $workflow ]] || give_up $((code == 2 ? 2 : 3)) "The review could not start. The log says why."

foureyes report "$workflow" --format github
foureyes report "$workflow" --format markdown --output "$reports/review.md"
foureyes report "$workflow" --format sarif --output "$reports/review.sarif"
foureyes report "$workflow" --format html --output "$reports/review.html"
cat "$reports/review.md" >>"$GITHUB_STEP_SUMMARY"
{
  echo "status=$(jq -r .status "$reports/result.json")"
  echo "reports=$reports"
} >>"$GITHUB_OUTPUT"
exit "$code"
