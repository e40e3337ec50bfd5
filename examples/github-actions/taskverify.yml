# Copy to .github/workflows/. Name the repository that holds Task Verifier, and the commit of it to use.
name: Task Verifier
on:
  pull_request:
  issue_comment: { types: [created] }
permissions: { contents: read, issues: read, pull-requests: write, actions: write }
jobs:
  verified:
    if: github.event.pull_request || startsWith(github.event.comment.body, '/taskverify ')
    runs-on: ubuntu-24.04
    concurrency: { group: "taskverify-${{ github.event.number || github.run_id }}", cancel-in-progress: true }
    steps:
      - uses: OWNER/taskverify@COMMIT
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
