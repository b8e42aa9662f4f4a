name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      # Ubuntu's own Chromium is a snap, which a runner cannot start.
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install 1.95.0 --profile default --target wasm32-unknown-unknown && rustup default 1.95.0
      - run: make test
      - uses: actions/upload-pages-artifact@v3
        with:
          path: www/dist

  publish:
    if: github.event_name == 'push'
    needs: test
    concurrency: pages
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
