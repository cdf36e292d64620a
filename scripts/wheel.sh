#!/usr/bin/env bash
# Builds a wheel of the last commit in build/wheel, with the system's libraries copied into it.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-deps.sh git python3-dev python3-venv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch/venv"
export PATH=$scratch/venv/bin:$PATH
pip install -q auditwheel patchelf
pip install -q --upgrade pip
pip wheel -C cmake.define.BUMPFIT_ALL_TARGETS=ON --no-deps --wheel-dir "$scratch" "git+file://$PWD"
auditwheel repair --strip --wheel-dir build/wheel "$scratch"/bumpfit-*.whl
