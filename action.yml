name: Task Verifier
description: Verifies a pull request against its task or the issue that it closes, and keeps one comment on it up to date.
branding:
  icon: check-circle
  color: green

inputs:
  flags:
    description: Flags for `taskverify ci`, such as `--max-usd 2`. They are split at white space.
    default: ""

runs:
  using: composite
  steps:
    # In the action's own folder, so that no setting of the pull request's reaches npm.
    - name: Build Task Verifier
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm ci --workspaces=false --ignore-scripts --no-audit --no-fund
        node esbuild.config.mjs

    # A comment only starts the pull request's own run again, and so checks nothing out.
    - if: github.event_name == 'pull_request'
      uses: actions/checkout@v4
      with:
        ref: ${{ github.event.pull_request.head.sha }}
        fetch-depth: 0
        persist-credentials: false
        clean: false

    # An earlier job on this runner may have left runs and agreements in the checkout.
    - name: Start afresh, with a sandbox
      if: github.event_name == 'pull_request'
      shell: bash
      run: |
        rm -rf .git/taskverify
        mkdir -p "$RUNNER_TEMP/taskverify"
        touch "$RUNNER_TEMP/taskverify/result.json.draft" # Saving a file that is not there would warn.
        if [ "$RUNNER_OS" = Linux ] && ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - if: github.event_name == 'pull_request'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/taskverify/result.json
        key: taskverify-${{ github.run_id }}-${{ github.job }}-${{ github.run_attempt }}
        restore-keys: taskverify-${{ github.run_id }}-${{ github.job }}-

    # Verdicts last for one run, and drafted criteria for the whole pull request.
    - if: github.event_name == 'pull_request'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/taskverify/result.json.draft
        key: taskverify-draft-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: taskverify-draft-${{ github.job }}-

    - name: Verify
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        TASKVERIFY_FLAGS: ${{ inputs.flags }}
      run: |
        set -f
        exec node "$GITHUB_ACTION_PATH/dist/cli.js" ci --carry "$RUNNER_TEMP/taskverify/result.json" $TASKVERIFY_FLAGS

    - if: failure() && github.event_name == 'pull_request'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/taskverify/result.json
        key: taskverify-${{ github.run_id }}-${{ github.job }}-${{ github.run_attempt }}

    - if: always() && github.event_name == 'pull_request'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/taskverify/result.json.draft
        key: taskverify-draft-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
