# .github/workflows/nightly-review.yml: review what each repository's main branch adds to its release branch.
name: Nightly review

on:
  schedule:
    - cron: "17 3 * * 1-5"
  workflow_dispatch:

permissions: {}

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      max-parallel: 8 # the jobs share one key, and so its rate limit
      matrix:
        repository: [api, billing, web]
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ github.repository_owner }}/${{ matrix.repository }}
          token: ${{ secrets.READ_REPOSITORIES }}
          persist-credentials: false

      - name: Allow the user namespace that Codex's sandbox needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - uses: OWNER/foureyes@main
        id: review
        with:
          api-key: ${{ secrets.OPENAI_API_KEY }}
          token: ${{ secrets.READ_REPOSITORIES }}
          base: release
          head: main

      - uses: actions/upload-artifact@v4
        if: always() && steps.review.outputs.reports
        with:
          name: review-${{ matrix.repository }}
          path: ${{ steps.review.outputs.reports }}
