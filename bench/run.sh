#!/usr/bin/env bash
# Builds bumpfit, installs the peer into a throwaway environment and prints the table.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh libllvm15 python3-venv time
scripts/build.sh
peers=$(mktemp -d)
trap 'rm -rf "$peers"' EXIT
python3 -m venv "$peers"
"$peers/bin/pip" install -q drjit numpy
"$peers/bin/python" bench/compare.py build/release/bin/bumpfit
