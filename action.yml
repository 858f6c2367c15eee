name: foureyes
description: Have OpenAI Codex review a pull request, read-only, without checking it out or running any of it.
branding:
  icon: eye
  color: blue

inputs:
  api-key:
    description: An OpenAI API key.
    required: true
  base:
    description: The branch, tag or commit that the change will be merged into. By default, the pull request's base.
    default: ""
  head:
    description: The branch, tag or commit to review. By default, the pull request's head, or else the checkout's.
    default: ""
  path:
    description: The folder that holds the checkout.
    default: "."
  token:
    description: A token that can fetch from the repository.
    default: ${{ github.token }}
  codex-config:
    description: The text of Codex's config.toml, for another provider or a proxy.
    default: ""
  command:
    description: The absolute path of a foureyes that the runner already has. By default, the Action installs its own.
    default: ""

outputs:
  status:
    description: passed, no_changes, changes_requested, not_reviewed or needs_decision.
    value: ${{ steps.review.outputs.status || 'not_reviewed' }}
  reports:
    description: The folder that holds result.json, review.md, review.sarif and review.html.
    value: ${{ steps.review.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Install foureyes
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}

    - name: Fetch the change and its base
      shell: bash
      working-directory: ${{ inputs.path }}
      run: bash "$GITHUB_ACTION_PATH/action/fetch.sh"
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HEAD: ${{ inputs.head || github.event.pull_request.head.sha }}
        INPUT_TOKEN: ${{ inputs.token }}

    # A step of its own, so that no process of the review has the key in its environment.
    - name: Log in
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/login.sh"
      env:
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_CODEX_CONFIG: ${{ inputs.codex-config }}

    - name: Review
      id: review
      shell: bash
      working-directory: ${{ inputs.path }}
      run: bash "$GITHUB_ACTION_PATH/action/review.sh"

    - name: Log out
      if: always()
      shell: bash
      run: rm -f "$RUNNER_TEMP/foureyes/codex/auth.json"
