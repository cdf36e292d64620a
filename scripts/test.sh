#!/usr/bin/env bash
# Builds everything and runs the tests. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh all
ctest --preset release --parallel "$(nproc)" "$@"
