#!/usr/bin/env bash
# Installs the page's npm packages.
source "$(dirname "$0")/common.sh"

has npm || fail "the page needs Node.js 20.19 or later, with npm: see https://nodejs.org"
cd www
npm ci --no-audit --no-fund
