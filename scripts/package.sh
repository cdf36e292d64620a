#!/usr/bin/env bash
# Builds a Debian package in build/release.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh dpkg-dev file
scripts/build.sh
cd build/release
cpack
