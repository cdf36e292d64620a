#!/usr/bin/env bash
# Installs what is missing and builds the program and the library, or the targets named.
set -euo pipefail
cd "$(dirname "$0")/.."

(($# > 0)) || set -- bumpfit bumpfit_library
scripts/install-deps.sh
cmake --preset release --log-level=WARNING
cmake --build --preset release --parallel "$(nproc)" --target "$@"
