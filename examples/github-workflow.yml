# Copy to .github/workflows/fitgate.yml. Pull requests are gated against their target branch's
# code, and the default branch against its baselines, whose report goes to GitHub Pages. Either way the
# verdicts and the worst cases appear in the job summary.
name: fitgate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the fitter and fitgate
        run: pip install -r requirements.txt
      - name: Gate against the target's code
        # A pull request can rewrite its own baselines, but not its target's code or the fresh cases.
        if: github.event_name == 'pull_request'
        run: pytest -n auto --gate-against-ref "$BASE"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
      - name: Gate against the baselines
        if: github.event_name == 'push'
        run: pytest -n auto
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: fitgate-report
          path: reports/latest
      - name: Stage the report for Pages
        if: github.event_name == 'push'
        uses: actions/upload-pages-artifact@v4
        with:
          path: reports/latest

  publish:
    if: github.event_name == 'push'
    needs: gate
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
