# Save as .github/workflows/shaderdb.yml. It needs no secret and no database, so it works for forks.
name: shaderdb
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0 # the merge base is in the history
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Compare with the merge base
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          scripts/build
          ./shaderdb ab --merge-base "$BASE" HEAD -o "$RUNNER_TEMP/shaderdb"
      - name: Show the report
        if: ${{ !cancelled() }}
        run: |
          if [ -f "$RUNNER_TEMP/shaderdb/report.md" ]; then
            cat "$RUNNER_TEMP/shaderdb/report.md" >>"$GITHUB_STEP_SUMMARY"
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shaderdb
          path: ${{ runner.temp }}/shaderdb
