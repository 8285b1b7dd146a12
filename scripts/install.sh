#!/usr/bin/env bash
# Builds the `knockon` command in this checkout, for CI jobs. It leaves out the slow type declarations.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -f dist/cli.js ] && [ -d node_modules ] && exit 0

if ! node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major * 100 + minor < 2019 ? 1 : 0)'; then
  echo "knockon: it needs Node 20.19 or later. Install one first, such as with actions/setup-node." >&2
  exit 2
fi
npm ci --include=dev --ignore-scripts --no-audit --no-fund
npm rebuild better-sqlite3
node scripts/build.mjs
