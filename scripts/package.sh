#!/usr/bin/env bash
# Builds a Debian package in build/release.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh dpkg-dev file
cmake --preset release -DBUMPFIT_ALL_TARGETS=ON --log-level=WARNING
scripts/build.sh
cd build/release
cpack
