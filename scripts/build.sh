#!/usr/bin/env bash
# Installs what is missing and builds build/release/bin/bumpfit, or the targets named as arguments.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh
cmake --preset release --log-level=WARNING
cmake --build --preset release --parallel "$(nproc)" --target "${@:-bumpfit}"
