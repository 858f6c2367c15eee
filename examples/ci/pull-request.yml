# .github/workflows/review.yml: review every pull request. A new push costs only a round on what is new.
name: Review

# This event has secrets for forks too, and takes this file from your repository, not from the change.
# Never add a step that checks out or runs the pull request's code.
# A public repository has to allow the event in its Actions policy.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited] # an edit can change the base

permissions:
  contents: read
  security-events: write

concurrency:
  group: review-${{ github.event.pull_request.number }}

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    cache-mode: write # this event can only read the cache by default
    env:
      CACHE_KEY: foureyes-${{ github.event.pull_request.number }}-
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Allow the user namespace that Codex's sandbox needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # Never cache the whole codex folder: the key is in it while the review runs.
      - uses: actions/cache/restore@v4
        id: cache
        with:
          key: ${{ env.CACHE_KEY }}${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ${{ env.CACHE_KEY }}
          path: |
            ${{ runner.temp }}/foureyes/state
            ${{ runner.temp }}/foureyes/codex/sessions
            ${{ runner.temp }}/foureyes/codex/archived_sessions

      - uses: OWNER/foureyes@main
        id: review
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }}
        env:
          FOUREYES_MAX_ROUNDS: 30

      # Saved when the review asks for changes too, which is when the next push needs it most.
      - uses: actions/cache/save@v4
        if: always() && steps.review.outputs.reports
        with:
          key: ${{ steps.cache.outputs.cache-primary-key }}
          path: |
            ${{ runner.temp }}/foureyes/state
            ${{ runner.temp }}/foureyes/codex/sessions
            ${{ runner.temp }}/foureyes/codex/archived_sessions

      - uses: actions/upload-artifact@v4
        if: always() && steps.review.outputs.reports
        with:
          name: review
          path: ${{ steps.review.outputs.reports }}

      # Remove this step if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        if: always() && steps.review.outputs.reports
        with:
          sarif_file: ${{ steps.review.outputs.reports }}/review.sarif
          # In a git checkout, the upload would take its commit from there and ignore `sha`.
          checkout_path: ${{ steps.review.outputs.reports }}
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
