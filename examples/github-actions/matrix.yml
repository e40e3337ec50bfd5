# Copy to .github/workflows/. It needs the secret ANTHROPIC_API_KEY, and the variables TASKVERIFY_REPOSITORY
# (owner/name of Task Verifier's source) and TASKVERIFY_REF (the commit of it to use).
name: Task Verifier

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
  workflow_dispatch:
    inputs:
      base:
        description: Verify every open task, against this commit or branch
        required: true

permissions:
  contents: read

# GitHub cannot filter the event by label. So another label's run gets a group of its own, where it cancels nothing,
# skips the paid jobs, and does not report as `verified`, since a skipped check counts as a passed one.
concurrency:
  group: taskverify-${{ github.event.label && github.event.label.name != 'contract-approved' && github.run_id || github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  BASE: ${{ github.event.pull_request.base.sha || inputs.base }}

jobs:
  list:
    if: ${{ !github.event.label || github.event.label.name == 'contract-approved' }}
    runs-on: ubuntu-24.04
    outputs:
      tasks: ${{ steps.list.outputs.tasks }}
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.TASKVERIFY_REPOSITORY }}
          ref: ${{ vars.TASKVERIFY_REF }}
          path: source
          persist-credentials: false
      - name: Build Task Verifier
        working-directory: source
        env:
          SOURCE: ${{ vars.TASKVERIFY_REPOSITORY }}
        # With no repository named, the checkout above would be the pull request's own code.
        run: |
          : "${SOURCE:?Set the variable TASKVERIFY_REPOSITORY}"
          npm ci
          npm run build
          mv dist "$RUNNER_TEMP/taskverify"
      - uses: actions/upload-artifact@v4
        with:
          name: taskverify
          path: ${{ runner.temp }}/taskverify
          retention-days: 1
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: work
          fetch-depth: 0
          persist-credentials: false
      - name: Choose the tasks
        id: list
        working-directory: work
        env:
          APPROVED: >-
            ${{ github.event.action == 'labeled' && github.event.label.name == 'contract-approved'
            && github.event.sender.login != github.event.pull_request.user.login }}
        run: |
          node "$RUNNER_TEMP/taskverify/cli.js" list --json --base "$BASE" --branch "$GITHUB_HEAD_REF" > "$RUNNER_TEMP/list.json"
          # A task file that cannot be read would otherwise drop out of the matrix unseen.
          jq --exit-status '.problems | if length > 0 then ., false else true end' "$RUNNER_TEMP/list.json"
          if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            tasks=$(jq --compact-output '.toVerify' "$RUNNER_TEMP/list.json")
          else
            tasks=$(jq --compact-output '[.tasks[] | select(.criteria != []) | .key]' "$RUNNER_TEMP/list.json")
          fi
          echo "tasks=$tasks" >> "$GITHUB_OUTPUT"
          if [ "$tasks" = '[]' ]; then
            echo "::warning::This work points to no task, so only its diff is checked."
            # A reviewer's label lets a finding through, such as a test that was deleted on purpose.
            node "$RUNNER_TEMP/taskverify/cli.js" check HEAD --base "$BASE" || [ "$? $APPROVED" = "1 true" ]
          fi

  verify:
    needs: list
    if: needs.list.outputs.tasks != '[]'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      security-events: write
      # In a private repository, the SARIF upload needs this to read its own run.
      actions: read
    strategy:
      fail-fast: false
      max-parallel: 8
      matrix:
        task: ${{ fromJSON(needs.list.outputs.tasks) }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          name: taskverify
          path: ${{ runner.temp }}/taskverify
      - name: Install the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Install your project's dependencies here, without running its scripts: npm ci --ignore-scripts
      - name: Verify
        id: verify
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TASK: ${{ matrix.task }}
          # Only the act of labelling approves, and only the commit that was there then. A later push needs it again.
          APPROVED: >-
            ${{ github.event.action == 'labeled' && github.event.label.name == 'contract-approved'
            && github.event.sender.login != github.event.pull_request.user.login }}
        run: |
          taskverify() { node "$RUNNER_TEMP/taskverify/cli.js" "$@"; }
          flags=(--base "$BASE" --committed)
          if [ "$APPROVED" = true ]; then
            # `check` exits 1 when it finds the edit.
            checked=$(taskverify check --json --base "$BASE" -- "$TASK") || [ $? = 1 ]
            flags+=(--accept-contract "$(jq --raw-output .contract.proposedHash <<< "$checked")")
          fi
          taskverify verify "${flags[@]}" --summary "$GITHUB_STEP_SUMMARY" \
            --junit "$RUNNER_TEMP/reports/junit.xml" --sarif "$RUNNER_TEMP/reports/results.sarif" -- "$TASK"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports-${{ strategy.job-index }}
          path: ${{ runner.temp }}/reports
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        # Not every repository has code scanning.
        continue-on-error: true
        with:
          sarif_file: ${{ runner.temp }}/reports/results.sarif
          category: taskverify-${{ matrix.task }}

  # The one check to require in a branch rule, since the names of the matrix's jobs vary.
  verified:
    name: ${{ github.event.label && github.event.label.name != 'contract-approved' && 'label ignored' || 'verified' }}
    needs: [list, verify]
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - if: ${{ !github.event.label || github.event.label.name == 'contract-approved' }}
        env:
          RESULTS: ${{ needs.list.result }} ${{ needs.verify.result }}
        run: '[ "$RESULTS" = "success success" ] || [ "$RESULTS" = "success skipped" ]'
