#!/usr/bin/env bash
# Adds the Python package to build/release and tests it with Dr.Jit, Mitsuba and JAX. Arguments name
# further packages to install: `torch` adds PyTorch's tests, and several gigabytes.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/python-env.sh "$@"
cmake --preset release -DBUMPFIT_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python" >/dev/null
cmake --build --preset release --parallel "$(nproc)" --target _core bumpfit
PYTHONPATH=$PWD/build/release/python build/venv/bin/pytest -q -p no:cacheprovider
