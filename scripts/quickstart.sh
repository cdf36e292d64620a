#!/usr/bin/env bash
# Builds bumpfit and fits an example into out/island.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh bumpfit
build/release/bin/bumpfit optimize configs/island.json
