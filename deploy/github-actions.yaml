# A nightly hunt on four runners. Copy this file to .github/workflows/hunt.yaml.
# It hunts in test/sim/testdata, where `reconsim init` puts scenarios.
name: hunt

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  hunt:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3] # Add entries for more machines; nothing else needs to change.
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26" # Or 1.27, whatever go.mod says: reconsim needs one of the two.
          cache: false # Its key is shared with jobs that compile other things.
      - uses: actions/cache@v6
        with:
          path: |
            ~/go/pkg/mod
            ~/.cache/go-build
            ~/.cache/reconsim/build
          key: reconsim-${{ hashFiles('**/go.sum') }}
          restore-keys: reconsim-
      - run: go install github.com/reconsim/reconsim/cmd/reconsim@latest
      - name: Hunt
        env:
          INDEX: ${{ strategy.job-index }}
          TOTAL: ${{ strategy.job-total }}
        # Each run of the workflow starts at seeds of its own. The merge job gives the verdict
        # and the annotations, so only bad input (status 2) or a crash fails a shard.
        run: |
          mkdir -p hunt
          status=0
          env -u GITHUB_ACTIONS reconsim hunt test/sim/testdata --for 20m \
            --seed "$((GITHUB_RUN_NUMBER * 1000000000))" --shard "$INDEX/$TOTAL" \
            --report "hunt/shard-$INDEX" --json > "hunt/shard-$INDEX.json" || status=$?
          case "$status" in 0 | 1 | 3) ;; *) exit "$status" ;; esac
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: hunt-shard-${{ strategy.job-index }}
          path: hunt
          overwrite: true

  merge:
    needs: hunt
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
      - run: go install github.com/reconsim/reconsim/cmd/reconsim@latest
      - uses: actions/download-artifact@v8
        with:
          pattern: hunt-shard-*
          path: hunt
          merge-multiple: true
      - name: Merge
        run: reconsim merge hunt/shard-*.json --junit hunt/junit.xml
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: hunt
          path: hunt
          overwrite: true
