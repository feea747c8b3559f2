# A nightly hunt on four runners. Copy this file to .github/workflows/hunt.yaml.
# It expects the harness in ./test/sim, and this line in go.mod:
#   tool github.com/reconsim/reconsim/cmd/reconsim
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
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3] # Add entries for more machines; nothing else needs to change.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Hunt
        env:
          INDEX: ${{ strategy.job-index }}
          TOTAL: ${{ strategy.job-total }}
        # Each run of the workflow starts at seeds of its own. The merge job gives the verdict
        # and the annotations, so only bad input (status 2) or a crash fails a shard.
        run: |
          mkdir -p hunt
          status=0
          env -u GITHUB_ACTIONS go tool reconsim hunt --pkg ./test/sim --for 20m \
            --seed "$((GITHUB_RUN_NUMBER * 1000000000))" --shard "$INDEX/$TOTAL" \
            --report "hunt/shard-$INDEX" --json > "hunt/shard-$INDEX.json" || status=$?
          case "$status" in 0 | 1 | 3) ;; *) exit "$status" ;; esac
      - uses: actions/upload-artifact@v4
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
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v4
        with:
          pattern: hunt-shard-*
          path: hunt
          merge-multiple: true
      - name: Merge
        run: go tool reconsim merge hunt/shard-*.json --junit hunt/junit.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: hunt
          path: hunt
          overwrite: true
